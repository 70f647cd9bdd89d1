import { EventEmitter, once } from 'node:events';
import type { SQSClient } from '@aws-sdk/client-sqs';
import type { Loop } from './loop.ts';

/** A receive waits this long for the gate to open, and then finds nothing. */
const WAIT_MS = 1_000;

/** Holds back a client's receives while it is paused. A worker receives by itself, so pausing its poller is not enough. */
export function gateReceives(sqs: SQSClient): Loop {
  const gate = new EventEmitter().setMaxListeners(0);
  const underWay = new Set<Promise<unknown>>();
  let paused = false;

  sqs.middlewareStack.add((next, { commandName }) => async (args) => {
    if (commandName !== 'ReceiveMessageCommand') return next(args);
    if (paused) await once(gate, 'open', { signal: AbortSignal.timeout(WAIT_MS) }).catch(() => {});
    if (paused) return { output: { $metadata: {} }, response: undefined };
    const receive = next(args);
    underWay.add(receive);
    return receive.finally(() => underWay.delete(receive));
  });

  return {
    async pause() {
      paused = true;
      await Promise.allSettled(underWay);
    },
    resume() {
      paused = false;
      gate.emit('open');
    },
  };
}
