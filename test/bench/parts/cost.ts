import type { Charge } from '../capacity/meter.ts';
import { atLeast, atMost, type Findings, markdownTable, show } from '../report/figure.ts';
import { billOf, serviceDollars, tableDollars, type Usage, unitsOf } from '../report/prices.ts';
import { inOrder, range } from '../report/statistics.ts';
import { promptOf } from '../rig/prose.ts';
import { remote } from '../rig/remote.ts';
import { perform, startRig } from '../rig/rig.ts';
import { SUBTHREAD } from '../rig/subjects.ts';
import type { Traffic, TrafficUsage } from '../rig/traffic.ts';
import { idleMonth } from './cost-idle.ts';
import { ceilingOf, quotaTable } from './cost-quotas.ts';

const SLOW_MS = 10_000;
/** By the start of their partition keys. */
const ITEMS = { threads: 'thread', attachments: 'attachment', agents: 'agent', thread: 'run' };

const SCENES: Record<string, Omit<Traffic, 'told'>> = {
  '20 a second': { perSecond: 20, replyMs: SLOW_MS, count: 2_400 },
  '1 a second': { perSecond: 1, replyMs: SLOW_MS, count: 480 },
  '1 a minute, so that none overlap': { perSecond: 1 / 60, replyMs: SLOW_MS, count: 40 },
  '20 a second, with `sessionsPerWorker: 1`': { perSecond: 20, replyMs: SLOW_MS, count: 600, sessionsPerWorker: 1 },
  '20 a second, with an instant model': { perSecond: 20, replyMs: 0, count: 400 },
};

const dollars = (amount: number): string => `$${amount.toFixed(2)}`;

function requestsTable(charges: Charge[]): string {
  const kinds = Map.groupBy(charges, ({ operation, target }) => {
    const [partition] = target.split('#');
    return `${operation} | ${ITEMS[partition] ?? partition}`;
  });
  const rows = [...kinds].map(([kind, some]) => {
    const { requests, read, write } = unitsOf(some);
    const indexes = some.reduce((total, { indexWrite }) => total + indexWrite, 0);
    return [kind, ...[requests, read, write, indexes].map((count) => (count ? show(count) : ''))];
  });
  return markdownTable(['Request', 'Item', 'Times', 'Read units', 'Write units', 'Of those, for indexes'], rows);
}

function billTable(usages: Usage[]): string {
  const bills = usages.map(billOf);
  const rows = Object.keys(bills[0])
    .filter((line) => bills.some((bill) => bill[line].count > 0))
    .map((line) => [
      line,
      `$${bills[0][line].price}`,
      ...bills.flatMap(({ [line]: { count, price } }) => [show(count), dollars(count * price)]),
    ]);
  const totals = usages.flatMap((usage) => ['', `**${dollars(serviceDollars(usage))}**`]);
  const head = ['', 'Price of a million', 'By webhook: count', 'Cost', 'With `?wait=`: count', 'Cost'];
  return markdownTable(head, [...rows, ['**A million delegations**', '', ...totals]]);
}

/** On the embedded stack, behind the counting proxy: a warm delegation, an isolated one and a janitor's pass. */
async function countOnStack(turns: number) {
  await using rig = await startRig([SUBTHREAD]);
  const counted = await rig.open(SUBTHREAD, { counted: true });
  const all = await inOrder(range(1, turns), (turn) => rig.count(() => perform(counted, 'counted', turn)));
  return {
    typical: all.slice(-9).toSorted((a, b) => tableDollars(unitsOf(a)) - tableDollars(unitsOf(b)))[4],
    isolated: unitsOf(await rig.count(() => counted.call('delegate', 'counted', promptOf(1), 'isolated'))),
    pass: unitsOf(await rig.count(() => counted.call('janitorPass'))),
  };
}

/** Each scene's usage by webhook, and with `?wait=`. */
async function simulate(quick: boolean): Promise<TrafficUsage[][]> {
  await using simulation = await remote(new URL('../rig/traffic.ts', import.meta.url), {});
  return await inOrder(Object.values(SCENES), (scene) =>
    inOrder(['webhook', 'wait'], async (told) => {
      const traffic = { ...scene, told, count: quick ? scene.count / 10 : scene.count };
      return (await simulation.call('usageOf', traffic)).value;
    }),
  );
}

export async function measure({ quick }: { quick: boolean }): Promise<Findings> {
  const { typical, isolated, pass } = await countOnStack(quick ? 10 : 40);
  const scenes = await simulate(quick);
  const [[hooked, waited]] = scenes;
  const million = `Dollars for a million ${SLOW_MS / 1000} s replies at 20 a second`;
  const rates = Object.keys(SCENES).map((name, at) => [name, ...scenes[at].map(serviceDollars).map(dollars)]);
  return {
    figures: [
      atMost('Write units of an isolated delegation', isolated.write, { limit: 11, goal: 6 }),
      atMost(`${million}, told by webhook`, serviceDollars(hooked), { limit: 35, goal: 20 }),
      atMost(`${million}, with \`?wait=\``, serviceDollars(waited), { limit: 80, goal: 40 }),
      atLeast("Of those by webhook, the most a second within AWS's default quotas", ceilingOf(hooked, SLOW_MS), {
        limit: 1_000,
        goal: 4_000,
      }),
    ],
    blocks: {
      requests: requestsTable(typical),
      rates: markdownTable(['A million delegations at', 'By webhook', 'With `?wait=`'], rates),
      bill: billTable([hooked, waited]),
      idle: await idleMonth(pass),
      quotas: quotaTable([hooked, waited], SLOW_MS),
    },
  };
}
