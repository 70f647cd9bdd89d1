import { extname } from 'node:path';
import * as z from 'zod';
import { DELIVERABLE_TOOLS } from '../../../../shared/contract/agents.ts';
import { FileName, MediaType } from '../../../../shared/contract/common.ts';
import { LIMITS } from '../../../../shared/contract/limits.ts';
import { fileNamed, isText } from '../../../../shared/session/files.ts';
import { type ToolContext, ToolError, type ToolResult } from '../tool.ts';
import { type BuiltIn, builtIn } from './define.ts';
import { listDeliverables, ownFile, readText } from './files.ts';

const [WRITE, EDIT, READ] = DELIVERABLE_TOOLS;

const MEDIA_TYPES: Record<string, string> = {
  '.md': 'text/markdown',
  '.html': 'text/html',
  '.csv': 'text/csv',
  '.json': 'application/json',
  '.svg': 'image/svg+xml',
};

async function save({ keepFile }: ToolContext, name: string, mediaType: string, content: string): Promise<ToolResult> {
  const bytes = Buffer.from(content);
  if (bytes.length > LIMITS.replyBytes) throw new ToolError('A deliverable may have 8 MiB; split it.');
  return { text: '', files: [await keepFile(name, mediaType, bytes)] };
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
    return save(context, name, mediaType ?? usual ?? 'text/plain', content);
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
    const pieces = (await readText(session, file)).split(find);
    if (pieces.length === 2) return save(context, name, file.mediaType, pieces.join(replace));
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
  async (session, { name, version }) => ({
    text:
      name === undefined
        ? listDeliverables(session)
        : await readText(session, await ownFile(session, { name, version })),
  }),
);

export const deliverableTools: BuiltIn[] = [write, edit, read];
