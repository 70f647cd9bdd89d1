import { type Message, parseWake } from '../../../shared/store/queue.ts';
import type { Lease } from './lease.ts';

/** A message that an invocation has leased, and has not yet deleted or given up. */
export interface Held {
  message: Message;
  lease: Lease;
  workspace: string;
  /** When its wake was first deferred. Those that have waited longest are started first. */
  deferredAt: number;
  /** When this invocation got it, by `performance.now()`. */
  heldAt: number;
  state: 'waiting' | 'working' | 'deferring' | 'done' | 'failed';
  needsSolo?: boolean;
}

function describe({ body }: Message): Pick<Held, 'workspace' | 'deferredAt'> {
  try {
    const { thread, deferredAt = Number.MAX_SAFE_INTEGER } = parseWake(body);
    return { workspace: thread.workspace, deferredAt };
  } catch {
    // It is read again when its turn comes, and is then reported like any message that fails.
    return { workspace: '', deferredAt: 0 };
  }
}

/** An invocation's messages. One receive may bring several of a session, and only the first of those may be acted on. */
export class HeldMessages {
  readonly #bySession = new Map<string, Held[]>();

  get sessions(): number {
    return this.#bySession.size;
  }

  add(message: Message, lease: Lease): Held {
    const held: Held = { message, lease, ...describe(message), heldAt: performance.now(), state: 'waiting' };
    this.#bySession.set(message.session, [...(this.#bySession.get(message.session) ?? []), held]);
    return held;
  }

  /** Each session's first message, if it is in this state. */
  firsts(state: Held['state']): Held[] {
    return [...this.#bySession.values()].flatMap(([first]) => (first?.state === state ? first : []));
  }

  /** Lets go of a session's first message. Those behind a failed one fail with it, or they would overtake it. */
  remove({ message }: Held, state: 'done' | 'failed'): void {
    const line = this.#bySession.get(message.session) ?? [];
    for (const held of line.splice(0, state === 'done' ? 1 : line.length)) {
      held.state = state;
      held.lease.release();
    }
    if (line.length === 0) this.#bySession.delete(message.session);
  }
}
