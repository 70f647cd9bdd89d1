import { startSimulation } from '../../faults/sim/thread.ts';
import { startToolServer } from '../../support/tool-server.ts';
import { atMost, type Figure, type Findings, show } from '../report/figure.ts';
import { inOrder, median, range } from '../report/statistics.ts';
import { startService } from '../rig/dev.ts';
import { hire } from '../rig/subthread.ts';

/** The real handlers, with the janitor, under the fault simulation's clock and with no faults. */
async function pausedDay(trees: number): Promise<Figure> {
  const simulation = startSimulation();
  const { invocations, stillPending } = await simulation.pausedDay(trees).finally(simulation.close);
  if (stillPending !== trees) throw new Error(`Only ${stillPending} of ${trees} trees were still paused after the day`);
  return atMost(`Worker invocations of ${show(trees)} paused trees in a simulated day`, invocations, { limit: 0 });
}

/** From sending an approval until the sub-agent's tool is called, on the embedded stack. */
async function resumeDelays(count: number): Promise<number[]> {
  await using service = await startService(({ tools, results }) => {
    if (results.length > 0) return 'Done.';
    const name = tools.some((tool) => tool.name === 'refund') ? 'refund' : 'shared';
    return { calls: [{ name, input: { prompt: 'Refund it.' } }] };
  });
  await using owned = new AsyncDisposableStack();
  const server = owned.adopt(await startToolServer(), ({ close }) => close());
  let calledAt: number | undefined;
  const refund = () => {
    calledAt = performance.now();
    return 'Refunded.';
  };
  const dev = await service.start();
  await hire(dev, { tools: [server.tool('refund', refund, { approval: true }).config] });

  return await inOrder(range(1, count), async (at) => {
    const thread = `/v1/threads/t${at}`;
    const message = { agent: 'boss', prompt: 'Go.' };
    const { body: run } = await dev.call('POST', `${thread}/messages?wait=25&until=pending`, message);
    const [pending] = run.pending;
    calledAt = undefined;
    const sentAt = performance.now();
    await dev.call('POST', `${thread}/runs/${pending.run}/calls/${pending.callId}`, { approve: true });
    const { body: ended } = await dev.call('GET', `${thread}/runs/${run.id}?wait=25`);
    if (ended.status !== 'completed' || !calledAt) throw new Error(`The run did not resume: ${JSON.stringify(ended)}`);
    return calledAt - sentAt;
  });
}

export async function measure({ quick }: { quick: boolean }): Promise<Findings> {
  const count = quick ? 5 : 100;
  const day = await pausedDay(quick ? 20 : 1_000);
  const delays = await resumeDelays(count);
  const bound = { limit: 1_000, unit: ' ms' };
  return {
    figures: [
      day,
      atMost("From an approval to its sub-agent's call, median", median(delays), bound),
      atMost(`From an approval to its call, slowest of ${count}`, Math.max(...delays), bound),
    ],
  };
}
