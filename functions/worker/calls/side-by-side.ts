import type { ActionScope } from '../run/scope.ts';

const MOST_IN_STEP = 128;
/**
 * Lambda gives a process 1,024 file descriptors, and each call takes one. Past this many calls of all sessions together,
 * a step makes its own one at a time. That leaves a socket for each session, and enough for the store and the leases.
 */
const MOST_IN_PROCESS = 384;
/** Decoding and storing a reply of 8 MiB takes several times that, so only a few calls may hold a large one. */
const MOST_LARGE_REPLIES = 4;

/** Makes one call and stores its result. It awaits `waitForMemory` before it reads a large reply. */
export type RemoteCall = (waitForMemory: () => Promise<void>) => Promise<void>;

/** Lets a fixed number of holders in at once, in the order in which they asked. */
class Slots {
  #free: number;
  readonly #waiting: (() => void)[] = [];

  constructor(count: number) {
    this.#free = count;
  }

  async take(): Promise<void> {
    if (this.#free > 0) this.#free--;
    else await new Promise<void>((resolve) => this.#waiting.push(resolve));
  }

  release(): void {
    const next = this.#waiting.shift();
    if (next) next();
    else this.#free++;
  }
}

/** Makes the calls side by side. False if some were not begun, because this invocation has too little time left. */
export async function sideBySide({ time, limits, callsUnderWay }: ActionScope, calls: RemoteCall[]): Promise<boolean> {
  const large = new Slots(MOST_LARGE_REPLIES);
  const queued = [...calls];
  const errors: unknown[] = [];
  let own = 0;

  async function make(call: RemoteCall): Promise<void> {
    let slot: Promise<void> | undefined;
    try {
      await call(() => (slot ??= large.take()));
    } catch (error) {
      errors.push(error);
    }
    own--;
    callsUnderWay.delete(call);
    // An aborted call may end while it is still in line.
    void slot?.then(() => large.release());
    if (queued.length > 0 && errors.length === 0 && time.canStart(limits.toolTimeoutSeconds * 1000)) await makeMore();
  }

  /** Begins as many as there is room for. */
  async function makeMore(): Promise<void> {
    const room = Math.min(MOST_IN_STEP - own, MOST_IN_PROCESS - callsUnderWay.size);
    const next = queued.splice(0, Math.max(room, own === 0 ? 1 : 0));
    own += next.length;
    for (const call of next) callsUnderWay.add(call);
    // All are waited for even if one throws, so that none appends after the run has moved on.
    await Promise.all(next.map(make));
  }

  await makeMore();
  if (errors.length > 0) throw errors[0];
  return queued.length === 0;
}
