import { expect, test } from 'vitest';
import { createJanitorHandler } from '../../../functions/janitor/handler.ts';
import { createServices } from '../../../shared/runtime/services.ts';
import { scan, startService } from './service.ts';

const GRACE_MS = 1_020_000;
const SESSIONS = 5;

let ahead = 0;
const now = () => Date.now() + ahead;
const { stack, api } = await startService({
  env: { SUBTHREAD_PURGE_GRACE_SECONDS: String(GRACE_MS / 1000) },
  overrides: () => ({ now }),
});
await stack.janitor.pause();
await api.hire({ tools: [{ type: 'deliverables' }] });
const janitor = createJanitorHandler(createServices(stack.settings, { clients: stack.clients, now }));

/** A pass that has time to begin, and for about two batches. */
function shortPass() {
  let looks = 0;
  return janitor({}, { getRemainingTimeInMillis: () => (++looks <= 2 ? 60_000 : 0) });
}

/** A thread with many short logs, and one that takes several batches. Gives a way to read all that is left of it. */
async function deleteLargeThread(thread: string) {
  const writes = Array.from({ length: 30 }, (_, at) => `/call write_deliverable {"name":"${at}.md","content":"${at}"}`);
  await Promise.all([
    api.delegate(thread, writes.join('\n')),
    ...Array.from({ length: SESSIONS - 1 }, () => api.delegate(thread, 'hello', { attachment: 'isolated' })),
  ]);
  const { inner } = (await scan(stack)).items.find(({ sk }) => sk === thread);
  await api.ok('DELETE', `/threads/${thread}`);
  return async () => {
    const { items, objects } = await scan(stack);
    return [...items, ...objects].map((stored) => JSON.stringify(stored)).filter((text) => text.includes(inner));
  };
}

/** How many passes it takes until only `count` things are left. Each must change what is stored. */
async function passesUntil(left: () => Promise<string[]>, count: number) {
  let passes = 0;
  for (let before = await left(); before.length > count; passes++) {
    await shortPass();
    const after = await left();
    expect(after).not.toEqual(before);
    before = after;
  }
  return passes;
}

test('both sweeps of a thread that is too large for one pass advance with each pass', async () => {
  const left = await deleteLargeThread('large');
  // The first sweep leaves the sessions' items and the tombstone.
  expect(await passesUntil(left, SESSIONS + 1)).toBeGreaterThan(3);
  ahead += GRACE_MS;
  expect(await passesUntil(left, 0)).toBeGreaterThan(1);
});

test('the last sweep also erases what an unfinished first sweep has left', async () => {
  const left = await deleteLargeThread('overtaken');
  for (const _ of [1, 2]) await shortPass();
  ahead += GRACE_MS;
  expect(await passesUntil(left, 0)).toBeGreaterThan(3);
});
