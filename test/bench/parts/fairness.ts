import { atLeast, atMost, type Findings, show } from '../report/figure.ts';
import { inOrder } from '../report/statistics.ts';
import { remote } from '../rig/remote.ts';

const REPLY_MS = 30_000;

export async function measure({ quick }: { quick: boolean }): Promise<Findings> {
  await using simulation = await remote(new URL('../rig/traffic.ts', import.meta.url), {});
  const flood = async (backlog: number, rival: boolean) =>
    (await simulation.call('flood', { backlog, rival, replyMs: REPLY_MS })).value;
  const behind = await inOrder(quick ? [300] : [300, 1_000], async (backlog) => {
    const seconds = (await flood(backlog, true)).longestWaitMs / 1000;
    const name = `A run starts behind ${show(backlog)} slow runs of another workspace`;
    return backlog === 300 ? atMost(name, seconds, { limit: 5, unit: ' s' }) : { name, result: `${show(seconds)} s` };
  });
  const { mostAtOnce, places } = await flood(400, false);
  return {
    figures: [
      ...behind,
      atLeast(`Of ${places} places, those that a lone workspace gets`, mostAtOnce, { limit: places }),
    ],
  };
}
