import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { createServices } from '../../../shared/runtime/services.ts';
import { fold } from '../../../shared/session/fold.ts';
import { EMPTY_SESSION, STATE_VERSION, turnCount } from '../../../shared/session/state.ts';
import { all } from '../../../shared/store/listing.ts';
import { type Fixture, restore } from '../../fixtures/stored.ts';
import { scan, startService } from './service.ts';

const fixture: Fixture = JSON.parse(readFileSync(new URL('../../fixtures/format-1.json', import.meta.url), 'utf8'));
const { stack, api } = await startService({ overrides: () => ({ now: () => fixture.at }) });
await stack.janitor.pause();
await restore(stack, fixture);

const queries = { entries: 0 };
stack.clients.dynamodb.middlewareStack.add(
  (next) => async (args) => {
    const answer = await next(args);
    queries.entries += answer.output.Items?.filter(({ sk }) => sk.startsWith('entry#')).length ?? 0;
    return answer;
  },
  { step: 'initialize' },
);
const workspace = createServices(stack.settings, { clients: stack.clients }).deployment.workspace('default');
const store = workspace.thread(await workspace.threads.get('kept'));

/** Each log of the fixture's thread, with its entries and the state before each of them. */
const logs = await Array.fromAsync(await all(store.sessions.everything()), async ({ id, mode }) => {
  const log = store.log(id);
  const entries = await Array.fromAsync(log.entries());
  const states = [EMPTY_SESSION];
  for (const entry of entries) states.push(fold(states.at(-1), entry));
  return { id, mode, log, entries, states };
});
const snapshots = (await scan(stack)).items.filter(({ sk }) => sk.startsWith('cache#1#'));
const snapshotsOf = ({ id }) => snapshots.filter(({ pk }) => pk.endsWith(id)).map(({ sk }) => Number(sk.split('#')[2]));
const compacted = logs.reduce((a, b) => (snapshotsOf(b).length > snapshotsOf(a).length ? b : a));

/** What a model is sent from. The runs' counters are left out: the first release's snapshots lack some. */
const memoryOf = ({ open, last, ...state }) => ({ ...state, last: { ...last, spent: undefined }, turn: open?.turn });

test("a cold read starts at the first release's last snapshot, and not at the first entry", async () => {
  const { log, entries, states } = compacted;
  const last = snapshotsOf(compacted).at(-1);
  expect([STATE_VERSION > 1, last > 1]).toEqual([true, true]);
  const seq = last + 1;
  queries.entries = 0;
  expect(memoryOf(await log.stateBefore(seq))).toEqual(memoryOf(states[last]));
  expect(queries.entries).toBe(0);
  expect(memoryOf(await log.stateBefore(undefined))).toEqual(memoryOf(states[entries.length]));
});

test("the state before an entry is right, also with today's snapshots beside the first release's", async () => {
  const { log, entries, states } = compacted;
  const older = snapshotsOf(compacted);
  expect(older.length).toBeGreaterThan(1);
  const around = [older[0], older.at(-1)]
    .flatMap((seq) => [seq, seq + 1, seq + 2])
    .filter((seq) => seq <= entries.length);
  for (const added of [undefined, entries.length, older[0] + 1]) {
    if (added) await log.saveSnapshot(states[added]);
    for (const seq of around) expect(memoryOf(await log.stateBefore(seq))).toEqual(memoryOf(states[seq - 1]));
  }
});

test("a run of the first release's log is `remembered` exactly if it became a turn", async () => {
  const seen = new Set<boolean>();
  for (const { id, mode, entries, states } of logs) {
    const timeline = (await api.pages(`/threads/kept/sessions/${id}/timeline`)).flat();
    for (const { run, seq } of entries.filter(({ type }) => type === 'ended')) {
      const remembered = mode !== 'isolated' && turnCount(states[seq]) > turnCount(states[seq - 1]);
      expect((await api.ok('GET', `/threads/kept/runs/${run}`)).session.remembered).toBe(remembered);
      expect(timeline.findLast((entry) => entry.run === run).receipt.remembered).toBe(remembered);
      seen.add(remembered);
    }
  }
  expect(seen).toEqual(new Set([true, false]));
});

test('such a run that was cut off is `remembered` if it took a step, whatever stands between that and its end', async () => {
  const log = store.log('s_cut-off');
  const started = { type: 'started', prompt: 'go', recall: {} };
  const step = { type: 'step', step: { model: 'm', parts: [], usage: {} } };
  const ended = { type: 'ended', status: 'cancelled', stopReason: 'cancelled' };
  const shortened = { type: 'compacted', method: 'shortened', steps: 1, skip: 0 };
  const parked = { type: 'parked', run: 'later' };
  const runs = [
    [started, step, parked, shortened, ended],
    [started, parked, shortened, ended],
    [started, step, { type: 'result', call: 'c', name: 'look', text: '' }, ended],
    [started, ended],
  ];
  const entries = runs.flatMap((bodies, at) => bodies.map((body) => ({ run: `r${at}`, at: 0, ...body })));
  for (const [at, entry] of entries.entries()) await log.append({ ...entry, seq: at + 1 });
  const ends = (await Array.fromAsync(log.entries())).filter(({ type }) => type === 'ended');
  expect(ends.map(({ remembered }) => remembered)).toEqual([true, false, true, false]);
});
