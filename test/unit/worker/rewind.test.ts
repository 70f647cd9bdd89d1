import * as fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { echo } from '../../../functions/worker/models/offline/echo.ts';
import { type Action, type Script, ScriptedTeam } from './scripted-team.ts';

const HISTORIES = Number(process.env.REWIND_HISTORIES ?? 15);

const name = fc.constantFrom('a.md', 'in.txt');
const exactly = <const Value>(...values: Value[]) => fc.constantFrom(...values);

function script(depth: number): fc.Arbitrary<Script> {
  const own = fc.oneof(
    { weight: 4, arbitrary: fc.record({ does: exactly('write'), name, size: exactly(1, 1, 500) }) },
    { weight: 4, arbitrary: fc.record({ does: exactly('read'), name, version: exactly(undefined, undefined, 1, 2) }) },
    { weight: 3, arbitrary: fc.record({ does: exactly('readOn', 'readOn', 'readOn', 'list', 'refuse') }) },
    fc.record({ does: exactly('guess'), number: fc.integer({ min: 1, max: 20 }) }),
  );
  const ask = () =>
    fc.record({
      does: exactly('ask'),
      to: exactly('shared', 'shared', 'shared', 'isolated'),
      passes: fc.boolean(),
      script: script(depth - 1),
    });
  const action = (depth > 0 ? fc.oneof(own, ask()) : own) as fc.Arbitrary<Action>;
  return fc.record({ words: exactly(1, 1, 300), actions: fc.array(action, { maxLength: 3 }) });
}

const run = fc.oneof(
  { weight: 3, arbitrary: fc.record({ kind: exactly('message'), script: script(2), file: exactly(0, 0, 1, 900) }) },
  { weight: 3, arbitrary: fc.record({ kind: exactly('delegation'), script: script(1), file: exactly(0, 0, 1, 900) }) },
  fc.record({ kind: exactly('reset'), agent: exactly('lead', 'hand') }),
  fc.record({ kind: exactly('cancelled'), script: script(0) }),
);
/** `undoes` counts runs from the end. A fork that undoes none is one of the present. */
const cut = fc.record({ kind: exactly('rewind', 'rewind', 'fork'), undoes: fc.nat(4), restarts: fc.boolean() });
const stretch = fc.tuple(fc.array(run, { minLength: 1, maxLength: 5 }), cut);
const history = fc.array(stretch, { minLength: 1, maxLength: 4 });

const LOOK: Action[] = [{ does: 'list' }, { does: 'write', name: 'a.md', size: 1 }, { does: 'readOn' }];
const down = (...actions: Action[]): Action => ({
  does: 'ask',
  to: 'shared',
  passes: true,
  script: { words: 1, actions },
});
/** Goes through every shared session. */
const PROBE = { kind: 'message', script: { words: 1, actions: [...LOOK, down(...LOOK, down(...LOOK))] } };

/** Sends a run, and resolves to all that its models were sent and to what its caller is told. */
async function play(team: ScriptedTeam, thread: string, { kind, script, file, agent, id }) {
  vi.spyOn(echo, 'doStream').mockImplementation((options) => team.answer(options));
  const files = file ? [{ name: 'in.txt', mediaType: 'text/plain', data: btoa(`${id} `.repeat(file)) }] : undefined;
  const asked = script && { prompt: team.prompt(id, script), files };
  let sent: { id: string };
  if (kind === 'reset') {
    const target = (await team.runs(thread)).findLast((one) => one.agent === agent && !one.rewound && one.startedAt);
    if (!target) return undefined;
    sent = await team.api('resetSession', { thread, session: target.session.id });
  } else if (kind === 'message') {
    sent = await team.api('sendMessage', { thread, body: { agent: 'boss', ...asked } });
  } else {
    sent = await team.api('delegate', { thread, body: { parent: 'boss', attachment: 'shared', ...asked } });
  }
  if (kind === 'cancelled') await team.api('cancelRun', { thread, run: sent.id });
  await team.work();
  const { status, output, session, warnings, usage, deliverables } = await team.api('getRun', { thread, run: sent.id });
  const told = { status, output, session, warnings, usage, versions: deliverables.map(({ version }) => version) };
  return { run: sent.id, outcome: { requests: team.requests.splice(0), told } };
}

test('after any rewinds and forks, models are sent what they would be if the undone runs had never happened', {
  timeout: 60_000 + HISTORIES * 10_000,
}, async () => {
  const reached = new Set<string>();
  const note = (when: string, { requests, told }) => {
    const signs = {
      summary: 'Summary of the',
      'cut result': 'result/',
      'passed file': 'Attached file \\"a.md',
      'second version': 'version 2',
    };
    for (const [sign, text] of Object.entries(signs))
      if (requests.join().includes(text)) reached.add(`${sign} ${when}`);
    if (requests.length === 0 && told.status === 'completed') reached.add(`reset ${when}`);
  };

  await fc.assert(
    fc.asyncProperty(history, async (stretches) => {
      const [team, control] = [new ScriptedTeam(), new ScriptedTeam()];
      for (const one of [team, control]) await one.hire('t');
      let [thread, count] = ['t', 0];
      const kept = [];
      const send = async (given) => {
        const order = { ...given, id: `m${count++}` };
        const played = await play(team, thread, order);
        if (played) kept.push({ order, ...played });
      };

      for (const [runs, { kind, undoes, restarts }] of stretches) {
        for (const one of runs) await send(one);
        const undone = kept.splice(Math.max(0, kept.length - (kind === 'fork' ? undoes : undoes || 1)));
        for (const { outcome } of undone) note('undone', outcome);
        const body = { before: undone[0]?.run };
        if (kind === 'fork') thread = (await team.work(team.api('forkThread', { thread, body }))).id;
        else if (body.before) await team.api('rewindThread', { thread, body });
        if (restarts) team.restart();
      }
      await send(PROBE);

      for (const { order, outcome } of kept) {
        expect(outcome).toEqual((await play(control, 't', order)).outcome);
        note('kept', outcome);
      }
    }),
    { numRuns: HISTORIES, endOnFailure: true },
  );
  expect([...reached].sort()).toEqual(
    ['cut result', 'passed file', 'reset', 'second version', 'summary'].flatMap((sign) => [
      `${sign} kept`,
      `${sign} undone`,
    ]),
  );
});
