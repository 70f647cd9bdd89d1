import { hash } from 'node:crypto';
import { type Conversation, contentOf } from './conversation.ts';
import type { Part, Tool } from './types.ts';

export const BYTES_PER_TOKEN = 4;
/** Providers scale pictures down, so a binary file's cost does not grow with its size for long. */
const MAX_BINARY_FILE_TOKENS = 1600;

/** One step of the input as the model reads it. Both strings identify it; only `content` costs tokens. */
export interface Block {
  source: Tool | Part;
  label: string;
  content: string;
  /** Bytes of content up to the end of this block. */
  end: number;
}

export const tokensIn = (bytes: number) => Math.ceil(bytes / BYTES_PER_TOKEN);
export const totalTokens = (blocks: Block[]) => tokensIn(blocks.at(-1)?.end ?? 0);

/** A signature begins with the number of hidden thinking tokens that it stands for, if there are any. */
export const hiddenTokens = (signature: string) => Number(/^(\d+)\./.exec(signature)?.[1] ?? 0);

/** Tools, system, messages. Cache markers and the bounds between messages of one role leave no trace. */
export function toBlocks({ tools, system, messages, files }: Conversation): Block[] {
  const blocks: Block[] = [];
  let end = 0;
  const add = (source: Tool | Part, label: string, content: string) => {
    end += Buffer.byteLength(content);
    blocks.push({ source, label: `\0${label}\0`, content, end });
  };
  for (const tool of tools) add(tool, 'tool', JSON.stringify(tool));
  for (const part of system) add(part, 'system', part.text);
  for (const { role, parts } of messages) {
    for (const part of parts) {
      const file = files.get(part);
      const hidden = part.type === 'reasoning' ? ' '.repeat(hiddenTokens(part.signature) * BYTES_PER_TOKEN) : '';
      add(part, `${role} ${labelOf(part)}`, file ? fileContent(part, file.bytes) : contentOf(part) + hidden);
    }
  }
  return blocks;
}

function labelOf(part: Part): string {
  if (part.type === 'call') return `call ${part.id}`;
  if (part.type === 'result') return `result ${part.id} ${part.isError}`;
  return part.type === 'file' ? `file ${part.mediaType}` : part.type;
}

function fileContent(part: Part, bytes: Buffer): string {
  if (part.type === 'file' && part.mediaType.startsWith('text/')) return bytes.toString();
  return hash('sha256', bytes).padEnd(Math.min(bytes.length, MAX_BINARY_FILE_TOKENS * BYTES_PER_TOKEN));
}
