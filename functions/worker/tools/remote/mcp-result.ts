import { isDeepStrictEqual } from 'node:util';
import { isJsonObject, parseJson, withoutNulls } from '../../../../shared/contract/json.ts';
import { LIMITS } from '../../../../shared/contract/limits.ts';
import type { FileRef } from '../../../../shared/session/entries.ts';
import type { ToolContext, ToolResult } from '../tool.ts';
import { asImage } from './image.ts';
import type { JsonObject } from './mcp-fetch.ts';
import { keepReturnedFile } from './target.ts';

const BASE64 = /^[\w+/\s-]*={0,2}$/;

/** What one content block gives: words for the model, a file, or both. */
interface Content {
  text?: string;
  file?: { name?: string; mediaType?: string; data: string };
}

function textIn(value: unknown): string | undefined {
  return typeof value === 'string' ? value : undefined;
}

function readResource({ uri, text, blob, mimeType }: JsonObject): Content | undefined {
  const label = typeof uri === 'string' ? `[Resource ${uri}]` : '[Resource]';
  if (typeof text === 'string') return { text: `${label}\n${text}` };
  if (typeof blob !== 'string') return undefined;
  const name = textIn(uri)?.match(/\/([^/?#]{1,200}\.\w{1,5})$/)?.[1];
  return { text: label, file: { name, mediaType: textIn(mimeType), data: blob } };
}

/** A link to a resource, and a block of an unknown or broken kind, reach the model as their JSON. */
function readBlock(block: unknown): Content {
  if (!isJsonObject(block)) return { text: textIn(block) ?? JSON.stringify(block) };
  const { type = 'text', text, data, mimeType, resource } = block;
  if (type === 'text' && typeof text === 'string') return { text };
  if ((type === 'image' || type === 'audio') && typeof data === 'string') {
    return { file: { mediaType: textIn(mimeType), data: data.replace(/^data:[^,]{0,100};base64,/, '') } };
  }
  return (isJsonObject(resource) && readResource(resource)) || { text: JSON.stringify(withoutNulls(block)) };
}

/** Servers should repeat their structured content as text, and the model need not read it twice. */
function repeats(text: string, structured: unknown): boolean {
  if (isDeepStrictEqual(structured, { result: text })) return true;
  try {
    return isDeepStrictEqual(parseJson(text), structured);
  } catch {
    return false;
  }
}

/** Reads the result of `tools/call` as the server wrote it, whatever its shape. */
export async function readResult(context: ToolContext, tool: string, result: JsonObject): Promise<ToolResult> {
  // `toolResult` is what servers from before the first revision give.
  const { content, structuredContent, toolResult, isError } = result;
  const texts: string[] = [];
  const files: FileRef[] = [];
  const images: FileRef[] = [];
  const leftOut = { broken: 0, over: 0 };
  for (const block of [content ?? []].flat()) {
    const { text, file } = readBlock(block);
    if (text !== undefined) texts.push(text);
    if (!file) continue;
    if (!BASE64.test(file.data.trim())) leftOut.broken++;
    else if (files.length === LIMITS.files) leftOut.over++;
    else {
      const { name, mediaType = '' } = file;
      const bytes = Buffer.from(file.data, 'base64');
      const kept = await keepReturnedFile(context, tool, { name, mediaType, bytes });
      files.push(kept);
      images.push(...asImage(kept, bytes));
    }
  }
  const structured = structuredContent ?? toolResult ?? undefined;
  if (structured !== undefined && !texts.some((text) => repeats(text, structured))) {
    texts.push(JSON.stringify(structured));
  }
  const warnings = [
    leftOut.broken ? `Files from "${tool}" were left out, as their data is not base64: ${leftOut.broken}.` : [],
    leftOut.over ? `Files from "${tool}" were left out, past the first ${LIMITS.files}: ${leftOut.over}.` : [],
  ].flat();
  const text = [...warnings.map((warning) => `[${warning}]`), ...texts].join('\n');
  return { text, files, images, isError: Boolean(isError), warnings };
}
