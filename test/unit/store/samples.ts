import { createHash } from 'node:crypto';
import type { Aws } from './aws.ts';

/** Text that compresses to about three quarters of its length. */
export function noise(length: number, seed = '') {
  return createHash('shake256', { outputLength: length }).update(seed).digest('base64').slice(0, length);
}

export function started(seq: number, prompt = 'hello') {
  const recall = { turn: 1, reason: 'first_call', sent: 0, summarized: 0 };
  return { type: 'started', seq, run: `r_${seq}`, at: 0, prompt, recall } as const;
}

export function parked(seq: number) {
  return { type: 'parked', seq, run: `r_${seq}`, at: 0 } as const;
}

export async function openThread({ workspace }: Aws, id = 't', change = {}) {
  const { thread } = await workspace.threads.use(id, change, {});
  const store = workspace.thread(thread);
  const createRun = (run: string, prompt = 'hello') =>
    store.runs.create({ id: run, session: 's' }, { kind: 'message', agent: 'a', mode: 'root', prompt }, { dueAt: 0 });
  return { thread, store, log: store.log('s'), createRun };
}
