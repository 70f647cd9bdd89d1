import * as z from 'zod';
import { READ_MORE_TOOL } from '../../../../shared/contract/agents.ts';
import { byteLength, head } from '../../../../shared/contract/text.ts';
import { cutMarker, resultId } from '../../../../shared/session/context.ts';
import { withCuts } from '../../../../shared/session/cut.ts';
import { ToolError } from '../tool.ts';
import { builtIn, type SessionReader } from './define.ts';
import { ownFile, readFileText } from './files.ts';

const LEAST_PART_BYTES = 100;
const END = '[End.]';

async function resultText({ log, state }: SessionReader, id: string): Promise<string> {
  const number = Number(id.split('/')[1]);
  const seq = withCuts(state.cuts, number);
  const entry = id === resultId(number) && seq > state.resetSeq && seq <= state.seq ? await log.entry(seq) : undefined;
  if (entry?.type !== 'result') throw new ToolError('id: there is no such result; copy the id from the marker.');
  return entry.text;
}

export const readMore = builtIn(
  {
    name: READ_MORE_TOOL,
    description: 'Read on in a result or a file that was shown cut. Use the id and the offset that its marker gives.',
    input: z.object({ id: z.string(), offset: z.int().min(0).default(0) }),
  },
  async (session, { id, offset }, { signal }) => {
    // The part leaves room for its own marker, so that it is not cut in turn.
    const room = (length: number): number =>
      Math.max(LEAST_PART_BYTES, session.resultBytes() - byteLength(cutMarker(id, length)) - 1);
    // No file's name holds a slash. An offset counts bytes in a file, and UTF-16 units in a result.
    if (!id.includes('/')) {
      const file = await ownFile(session, { name: id });
      const { isLast, ...page } = await readFileText(session, file, { offset, room, signal });
      return isLast ? { ...page, text: `${page.text}\n${END}` } : page;
    }
    const whole = await resultText(session, id);
    const part = head(whole.slice(offset), room(whole.length));
    const end = offset + part.length;
    return { text: `${part}\n${end < whole.length ? cutMarker(id, end) : END}` };
  },
);
