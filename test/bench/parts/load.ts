import { atLeast, atMost, type Findings, MB, markdownTable, show } from '../report/figure.ts';
import { inOrder, percentile, range } from '../report/statistics.ts';
import type { Remote } from '../rig/remote.ts';
import { perform, type Rig, startRig } from '../rig/rig.ts';
import { AGENT_SQUAD, LANGGRAPH, MASTRA, SUBTHREAD, type Subject } from '../rig/subjects.ts';

export const needsPeers = true;

const SUBJECTS = [SUBTHREAD, MASTRA, LANGGRAPH, AGENT_SQUAD];

/** One delegation to each of `total` new sessions, `atOnce` at a time. So every level does the same work. */
async function press(process: Remote, label: string, total: number, atOnce: number) {
  const tasks = range(1, total).values();
  const times: number[] = [];
  const began = performance.now();
  await Promise.all(
    range(1, atOnce).map(async () => {
      for (const task of tasks) {
        const sent = performance.now();
        await perform(process, `${label}-${task}`, task).then(
          () => times.push(performance.now() - sent),
          (error) => console.error(`${label}-${task} failed: ${error.message}`),
        );
      }
    }),
  );
  const rate = times.length / ((performance.now() - began) / 1000);
  return { atOnce, rate, times, failed: total - times.length, peak: (await process.memory()).peak };
}

async function load(rig: Rig, subject: Subject, [few, many]: number[]) {
  await using process = await rig.open(subject, { sharedQueue: true });
  await press(process, 'warm-up', 2 * few, few);
  return await inOrder([few, many], async (atOnce) => ({
    name: subject.name,
    ...(await press(process, `at-${atOnce}`, many, atOnce)),
  }));
}

export async function measure({ quick }: { quick: boolean }): Promise<Findings> {
  const levels = quick ? [10, 100] : [100, 1_000];
  await using rig = await startRig(SUBJECTS);
  const results = (await inOrder(SUBJECTS, (subject) => load(rig, subject, levels))).flat();
  const [few, many, , mastra] = results;
  const rows = results.map(({ name, atOnce, rate, times, failed, peak }) => [
    name,
    ...[atOnce, rate, percentile(times, 50), percentile(times, 99), failed, peak / MB].map(show),
  ]);
  const head = ['', 'Sessions at once', 'Delegations a second', 'p50, ms', 'p99, ms', 'Failed', 'Peak memory, MB'];
  const name = `Throughput at ${show(many.atOnce)} sessions, against that at ${few.atOnce}`;
  return {
    figures: [
      atLeast(name, many.rate / few.rate, { limit: 0.9, goal: 1, unit: '×' }),
      atLeast(`Delegations a second at ${show(many.atOnce)} sessions, against Mastra's`, many.rate / mastra.rate, {
        limit: 1,
        goal: 2,
        unit: '×',
      }),
      atMost('Delegations that failed under that load', few.failed + many.failed, { limit: 0 }),
    ],
    blocks: { load: markdownTable(head, rows) },
  };
}
