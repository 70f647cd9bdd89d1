import { setTimeout as sleep } from 'node:timers/promises';
import { SubthreadClient } from '../../../shared/client/index.ts';
import { startToolServer } from '../../support/tool-server.ts';
import { atMost, type Findings } from '../report/figure.ts';
import { inOrder, median, range } from '../report/statistics.ts';
import { startService } from '../rig/dev.ts';
import { hire } from '../rig/subthread.ts';

/** An event that has not come by then is counted as this late. */
const PATIENCE_MS = 30_000;

/** Every run also goes to a receiver that never answers, so that one's backlog grows throughout. */
export async function measure({ quick }: { quick: boolean }): Promise<Findings> {
  const count = quick ? 20 : 200;
  await using service = await startService(() => ({ text: 'Done.' }));
  await using owned = new AsyncDisposableStack();
  const server = owned.adopt(await startToolServer(), ({ close }) => close());
  const dev = await service.start();
  await hire(dev);
  const client = new SubthreadClient(dev);

  let arrived = Promise.withResolvers<number>();
  const healthy = server.serve(({ body }) => {
    // The service runs on this machine, so both times come from one clock.
    arrived.resolve(Date.now() - Date.parse(body.data.endedAt));
    return 'ok';
  });
  const hanging = server.serve(() => undefined);
  await client.webhooks.put('hanging', { url: hanging.url });
  await client.webhooks.put('healthy', { url: healthy.url });

  const delays = await inOrder(range(1, count), async (at) => {
    arrived = Promise.withResolvers();
    await client.runs.start({ thread: `t${at}`, parent: 'boss', attachment: 'shared', prompt: 'Work.' });
    return Promise.race([arrived.promise, sleep(PATIENCE_MS, PATIENCE_MS, { ref: false })]);
  });
  if (hanging.calls.length === 0) throw new Error('The receiver that hangs was never called');
  const bound = { limit: 1_000, unit: ' ms' };
  return {
    figures: [
      atMost("A webhook after its run's end, beside a receiver that hangs, median", median(delays), bound),
      atMost(`A webhook, slowest of ${count}`, Math.max(...delays), bound),
    ],
  };
}
