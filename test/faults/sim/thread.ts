import { once } from 'node:events';
import { isMainThread, parentPort, Worker } from 'node:worker_threads';
import type * as Campaign from './campaign.ts';

/** The simulation in a thread of its own, as it takes over the timers that a test runner needs. One call at a time. */
export function startSimulation(): typeof Campaign & { close(): Promise<unknown> } {
  const worker = new Worker(new URL(import.meta.url), { execArgv: [] });
  const remote =
    (name: keyof typeof Campaign) =>
    async (...args: unknown[]) => {
      worker.postMessage({ name, args });
      return (await once(worker, 'message'))[0];
    };
  return {
    playAll: remote('playAll'),
    playOne: remote('playOne'),
    pausedDay: remote('pausedDay'),
    strikes: remote('strikes'),
    close: () => worker.terminate(),
  };
}

if (!isMainThread && import.meta.main) {
  const campaign = await import('./campaign.ts');
  parentPort.on('message', async ({ name, args }) => parentPort.postMessage(await campaign[name](...args)));
}
