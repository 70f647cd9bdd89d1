import * as z from 'zod';
import { READ_MORE_TOOL } from '../../../../shared/contract/agents.ts';
import { byteLength, head } from '../../../../shared/contract/text.ts';
import { cutMarker, resultId } from '../../../../shared/session/context.ts';
import { ToolError } from '../tool.ts';
import { builtIn, type SessionReader } from './define.ts';
import { ownFile, readText } from './files.ts';

const LEAST_PART_BYTES = 100;

async function wholeText(session: SessionReader, id: string): Promise<string> {
  // No file's name holds a slash.
  if (!id.includes('/')) return readText(session, await ownFile(session, { name: id }));
  const { log, state } = session;
  const seq = Number(id.split('/')[1]);
  const entry = id === resultId(seq) && seq > state.resetSeq && seq <= state.seq ? await log.entry(seq) : undefined;
  if (entry?.type !== 'result') throw new ToolError('id: there is no such result; copy the id from the marker.');
  return entry.text;
}

export const readMore = builtIn(
  {
    name: READ_MORE_TOOL,
    description: 'Read on in a result or a file that was shown cut. Use the id and the offset that its marker gives.',
    input: z.object({ id: z.string(), offset: z.int().min(0).default(0) }),
  },
  async (session, { id, offset }) => {
    const whole = await wholeText(session, id);
    // The part leaves room for its own marker, so that it is not cut in turn.
    const room = session.resultBytes() - byteLength(cutMarker(id, whole.length)) - 1;
    const part = head(whole.slice(offset), Math.max(LEAST_PART_BYTES, room));
    const end = offset + part.length;
    return { text: `${part}\n${end < whole.length ? cutMarker(id, end) : '[End.]'}` };
  },
);
