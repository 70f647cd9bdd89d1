import { expect, test, vi } from 'vitest';
import { createServices } from '../../../shared/runtime/services.ts';
import { readSettings } from '../../../shared/runtime/settings.ts';
import { ENV, memoryAws } from '../worker/memory-aws.ts';

test('a log that has no snapshots is read once for each of its rewinds', async () => {
  const REWINDS = 10;
  const settings = readSettings(ENV);
  const { clients, table } = memoryAws(settings);
  const log = createServices(settings, { clients }).deployment.workspace('w').thread({ id: 't', inner: 'i' }).log('s');
  let seq = 0;
  const append = (body) => log.append({ ...body, seq: ++seq, run: 'r', at: 0 });
  const say = async (prompt: string) => {
    await append({ type: 'started', prompt, recall: {} });
    await append({ type: 'ended', status: 'cancelled', remembered: true, promptOnly: true });
  };
  for (let round = 0; round < REWINDS; round++) {
    await say('kept');
    const to = seq;
    await say('undone');
    await append({ type: 'rewound', to });
  }

  const query = vi.spyOn(table, 'Query');
  expect((await log.load()).turns.map(({ prompt }) => prompt)).toEqual(Array(REWINDS).fill('kept'));
  // Each reading looks for a snapshot, and then takes the entries.
  expect(query).toHaveBeenCalledTimes(2 * (REWINDS + 1));
});
