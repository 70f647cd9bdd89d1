import { EventEmitter, once } from 'node:events';
import type { Logger } from '@aws-lambda-powertools/logger';
import type { Context, SQSBatchResponse, SQSEvent, SQSRecord } from 'aws-lambda';
import { invoke } from './lambda.ts';
import { type Loop, startLoop } from './loop.ts';
import type { Queue } from './queue.ts';

/** A long poll is never aborted, as its message would be lost for a lease. So this bounds a pause. */
const WAIT_SECONDS = 2;
/** One alone takes a message each turn of the event loop, so callers polling for their runs would starve the workers. */
const RECEIVERS = 10;

export interface PollerOptions {
  /** The function's name. Default: `worker`. */
  name?: string;
  queue: Queue;
  handler(event: SQSEvent, context: Context): Promise<SQSBatchResponse>;
  /** How many invocations run at once. */
  workers: number;
  /** How many receives wait at once. */
  receivers?: number;
  timeoutSeconds: number;
  /** The handler's own receives, which pause and resume with the poller's. */
  ownReceives?: Loop;
  /** Makes a waiting receive answer early, where the server can. */
  endLongPolls?(): void;
  log: Pick<Logger, 'error'>;
}

/**
 * Stands in for an event source mapping with batch size 1. The queue keeps each group in order.
 * A pause stops receiving; handlers that are already working go on.
 */
export function startPoller(options: PollerOptions): Loop {
  const {
    name = 'worker',
    receivers = RECEIVERS,
    queue,
    handler,
    workers,
    timeoutSeconds,
    ownReceives,
    endLongPolls,
    log,
  } = options;
  const slots = new EventEmitter();
  let busy = 0;

  /** A failed message is left alone, and comes back when its lease ends. */
  async function work(record: SQSRecord): Promise<void> {
    try {
      const result = await invoke(name, timeoutSeconds, (context) => handler({ Records: [record] }, context));
      // The handler may have deleted the message itself, and a server may then refuse its handle.
      if (result.batchItemFailures.length === 0) await queue.delete(record).catch(() => {});
    } catch (error) {
      log.error('A worker failed', { messageId: record.messageId, error });
    }
  }

  function release(): void {
    busy--;
    slots.emit('free');
  }

  async function pass(signal: AbortSignal): Promise<void> {
    // A message is received only for a free worker, so that its lease never runs out in a backlog.
    if (busy >= workers) return void (await once(slots, 'free', { signal }).catch(() => {}));
    busy++;
    const received = queue.receive(WAIT_SECONDS);
    void received.then((record) => record && work(record)).then(release, release);
    await received;
  }

  const onError = (error: unknown): void => log.error('Cannot receive from the queue', { error });
  const loops = Array.from({ length: Math.min(receivers, workers) }, () => startLoop({ pass, restMs: 0, onError }));
  if (ownReceives) loops.push(ownReceives);

  return {
    resume() {
      for (const loop of loops) loop.resume();
    },
    async pause() {
      // Repeated, because a receive may still be on its way to the server.
      const nudge = endLongPolls && setInterval(endLongPolls, 5);
      await Promise.all(loops.map((loop) => loop.pause()));
      clearInterval(nudge);
    },
  };
}
