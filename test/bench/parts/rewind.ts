import { SubthreadClient } from '../../../shared/client/index.ts';
import type { ModelRequest, Reply } from '../../support/providers/index.ts';
import { atMost, type Figure, type Findings, show } from '../report/figure.ts';
import { inOrder, range } from '../report/statistics.ts';
import { startService } from '../rig/dev.ts';
import { startMetered } from '../rig/metered.ts';
import { prose } from '../rig/prose.ts';
import { hire } from '../rig/subthread.ts';

const SESSIONS = 3;

/** A message goes down through three sessions, and is a turn in each. */
function reply({ tools, prompt, results }: ModelRequest): Reply {
  const isAsking = results.length === 0 && tools.some(({ name }) => name === 'shared');
  return isAsking ? { calls: [{ name: 'shared', input: { prompt } }] } : prose(prompt.length, 0, 200);
}

async function hireThreeLevels(service: Parameters<typeof hire>[0] & { url: string; key: string }) {
  await hire(service);
  const client = new SubthreadClient(service);
  await client.agents.put('intern', {});
  await client.attachments.put('helper', 'shared', { target: 'intern', description: 'Works', sessionMode: 'shared' });
  const send = async (thread: string, turn: number): Promise<string> => {
    const run = await client.sendMessage({ thread, agent: 'boss', prompt: prose(turn, 0, 100) });
    if (run.status !== 'completed') throw new Error(`A turn did not complete: ${JSON.stringify(run)}`);
    return run.id;
  };
  return { client, send };
}

/** The sessions learn of a rewind at their next run, so that run's extra writes are the rewind's too. */
async function rewindUnits(lengths: number[]): Promise<Figure[]> {
  await using metered = await startMetered();
  const { stack, model, count } = metered;
  model.reply = reply;
  const { client, send } = await hireThreeLevels(stack);
  const measured = await inOrder(lengths, async (turns) => {
    const thread = `t${turns}`;
    const runs = await inOrder(range(1, turns - 1), (turn) => send(thread, turn));
    const plain = await count(() => send(thread, turns));
    const rewind = await count(() => client.threads.rewind(thread, { before: runs[turns / 2] }));
    const next = await count(() => send(thread, turns));
    const later = await count(() => send(thread, turns));
    return { turns, rewind, writes: rewind.write + next.write - plain.write, plain, later };
  });
  const { plain, later } = measured[0];
  return [
    // The thread's item and the record; and for each session an entry, and a snapshot of at most 4 KB.
    ...measured.map(({ turns, writes }) =>
      atMost(`Write units to undo half of ${turns} turns in three sessions`, writes, { limit: 2 + SESSIONS * 6 }),
    ),
    { name: 'Read units of those two rewinds', result: measured.map(({ rewind }) => show(rewind.read)).join(' and ') },
    {
      name: 'Write units of a three-session turn: never rewound, and rewound',
      result: `${show(plain.write)} and ${show(later.write)}`,
    },
  ];
}

async function forkSeconds(turns: number): Promise<number> {
  await using service = await startService(reply);
  const { client, send } = await hireThreeLevels(await service.start());
  await inOrder(range(1, turns), (turn) => send('source', turn));
  const seconds = await inOrder(range(1, 3), async () => {
    const began = performance.now();
    const { id, copying } = await client.threads.fork('source');
    const took = (performance.now() - began) / 1000;
    const { session } = await client.sendMessage({ thread: id, agent: 'boss', prompt: 'Go on.' });
    if (copying || session.turn !== turns + 1) throw new Error(`The fork is not whole: ${JSON.stringify(session)}`);
    return took;
  });
  return Math.max(...seconds);
}

export async function measure({ quick }: { quick: boolean }): Promise<Findings> {
  const turns = quick ? 10 : 200;
  const units = await rewindUnits([quick ? 4 : 20, turns]);
  const name = `Forking ${turns} turns in each of three sessions, slowest of 3`;
  return { figures: [...units, atMost(name, await forkSeconds(turns), { limit: 5, unit: ' s' })] };
}
