import { extname } from 'node:path';
import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import * as z from 'zod';
import { DELIVERABLE_TOOLS } from '../../../../shared/contract/agents.ts';
import { FileName, MediaType } from '../../../../shared/contract/common.ts';
import { LIMITS } from '../../../../shared/contract/limits.ts';
import { decode, whyUndecodable } from '../../../../shared/runtime/encoding.ts';
import { describeFile, fileNamed, isText } from '../../../../shared/session/files.ts';
import { contentOf } from '../../files/content.ts';
import { encode } from '../../files/encode.ts';
import { type ToolContext, ToolError, type ToolResult } from '../tool.ts';
import { type BuiltIn, builtIn } from './define.ts';
import { listDeliverables, ownFile, readFromStart, unreadable } from './files.ts';

const [WRITE, EDIT, READ] = DELIVERABLE_TOOLS;

const MEDIA_TYPES: Record<string, string> = {
  '.md': 'text/markdown',
  '.html': 'text/html',
  '.csv': 'text/csv',
  '.json': 'application/json',
  '.svg': 'image/svg+xml',
};

async function save(
  { keepFile }: ToolContext,
  name: string,
  mediaType: string,
  bytes: Uint8Array,
): Promise<ToolResult> {
  if (bytes.length > LIMITS.replyBytes) throw new ToolError('A deliverable may have 8 MiB; split it.');
  return { text: '', files: [await keepFile(name, mediaType, bytes)] };
}

/** The edited text in the file's own encoding, after its byte order mark if it has one. */
async function encodeLike(
  original: Buffer,
  encoding: string,
  text: { before: string; after: string },
): Promise<Buffer> {
  const mark = getBOMEncoding(original) ? '\uFEFF' : '';
  const inEncoding = (value: string): Promise<Uint8Array | undefined> =>
    encode(mark + value, encoding).catch(() => undefined);
  const [before, after] = await Promise.all([inEncoding(text.before), inEncoding(text.after)]);
  // A few old encodings have two spellings of one character, and an edit must change nothing but its target.
  if (after && before && original.equals(before)) return Buffer.from(after);
  throw new ToolError(`The file is in ${encoding.toUpperCase()}, which cannot hold this edit; write the file anew.`);
}

const write = builtIn(
  {
    name: WRITE,
    description: 'Save a text file for the caller. Writing a name again makes a new version.',
    input: z.object({ name: FileName, content: z.string(), mediaType: MediaType.optional() }),
  },
  (session, { name, content, mediaType }, context) => {
    const earlier = fileNamed(session.state, name)?.mediaType;
    const usual = earlier && isText(earlier) ? earlier : MEDIA_TYPES[extname(name).toLowerCase()];
    // What is written here is UTF-8, whatever an earlier version was.
    const type = (mediaType ?? usual ?? 'text/plain').replace(/(charset\s*=\s*)(?!"?utf-?8)[^;]*/i, '$1utf-8');
    return save(context, name, type, Buffer.from(content));
  },
);

const edit = builtIn(
  {
    name: EDIT,
    description: 'Make a new version of a file from its latest, by replacing text that stands in it exactly once.',
    input: z.object({ name: FileName, find: z.string().min(1), replace: z.string() }),
  },
  async (session, { name, find, replace }, context) => {
    const file = await ownFile(session, { name });
    if (file.size > LIMITS.replyBytes) throw new ToolError('A file over 8 MiB cannot be edited; write a new one.');
    const content = await contentOf(session.blobs, file);
    if (content.kind !== 'text') throw new ToolError(`${describeFile(file)} is not text.`);
    const { encoding } = content.text;
    const bytes = await session.blobs.getFile(file);
    const before = decode(bytes, encoding);
    if (before === undefined) return unreadable(file, whyUndecodable(encoding));

    const pieces = before.split(find);
    if (pieces.length === 2) {
      return save(
        context,
        name,
        file.mediaType,
        await encodeLike(bytes, encoding, { before, after: pieces.join(replace) }),
      );
    }
    const remedy = pieces.length === 1 ? 'read the file, and copy the text exactly' : 'add the words around it';
    throw new ToolError(`find: the text stands ${pieces.length - 1} times in the latest version; ${remedy}.`);
  },
);

const read = builtIn(
  {
    name: READ,
    description: 'Read a file that you wrote or were sent, the latest version by default. Without a name, list yours.',
    input: z.object({ name: FileName.optional(), version: z.int().min(1).optional() }),
  },
  async (session, { name, version }, { signal }) =>
    name === undefined
      ? { text: listDeliverables(session) }
      : readFromStart(session, await ownFile(session, { name, version }), signal),
);

export const deliverableTools: BuiltIn[] = [write, edit, read];
