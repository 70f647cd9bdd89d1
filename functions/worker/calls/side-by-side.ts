import type { ActionScope } from '../run/scope.ts';

const MOST_AT_ONCE = 128;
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
export async function sideBySide({ time, limits }: ActionScope, calls: RemoteCall[]): Promise<boolean> {
  const large = new Slots(MOST_LARGE_REPLIES);
  const queued = calls.slice(MOST_AT_ONCE);
  const errors: unknown[] = [];

  async function make(call: RemoteCall): Promise<void> {
    let slot: Promise<void> | undefined;
    try {
      await call(() => (slot ??= large.take()));
    } catch (error) {
      errors.push(error);
    }
    // An aborted call may end while it is still in line.
    void slot?.then(() => large.release());
    const mayGoOn = errors.length === 0 && time.canStart(limits.toolTimeoutSeconds * 1000);
    const next = mayGoOn && queued.shift();
    if (next) await make(next);
  }

  // All are waited for even if one throws, so that none appends after the run has moved on.
  await Promise.all(calls.slice(0, MOST_AT_ONCE).map(make));
  if (errors.length > 0) throw errors[0];
  return queued.length === 0;
}
