import type { EventType } from '../contract/webhooks.ts';
import { isExported } from '../runtime/trace.ts';
import type { Backend } from './backend.ts';
import { Deliveries, type Receiver, type RunEvent } from './deliveries.ts';
import { IS_NEW } from './expressions.ts';
import { all, list } from './listing.ts';
import { partitions } from './partitions.ts';
import type { StoredRun } from './runs.ts';
import type { Key } from './table.ts';
import type { ThreadRef } from './thread-ref.ts';
import { Webhooks } from './webhooks.ts';

export const ANNOUNCED_PREFIX = 'announced#';

type CallRef = NonNullable<RunEvent['call']>;

function announcedKey(topRun: string, { run, callId }: CallRef): string {
  return `${ANNOUNCED_PREFIX}${topRun}#${run}#${callId}`;
}

/** Where a thread's runs leave their events. */
export class Outbox {
  readonly #backend: Backend;
  readonly #thread: ThreadRef;

  constructor(backend: Backend, thread: ThreadRef) {
    this.#backend = backend;
    this.#thread = thread;
  }

  /** Who wants this event of a run. The read is consistent and never cached, so a webhook counts from its PUT on. */
  async receivers(type: EventType, run: StoredRun): Promise<Receiver[]> {
    const { settings } = this.#backend;
    const collector: Receiver[] = type === 'run.ended' && isExported(settings, run.trace) ? ['collector'] : [];
    if (run.parentRun) return collector;
    const stored = await all(new Webhooks(this.#backend, this.#thread.workspace).list());
    const subscribed = stored.filter(({ events }) => events.includes(type));
    const request = subscribed.some(({ agents }) => agents) ? await run.request() : undefined;
    const webhooks = subscribed
      .filter(({ agents }) => !agents || agents.some((id) => id === request?.agent || id === request?.parent))
      .map(({ id, inner }) => ({ id, inner }));
    return settings.eventBus ? [...webhooks, 'bus', ...collector] : [...webhooks, ...collector];
  }

  async add(receivers: Receiver[], event: RunEvent): Promise<void> {
    const { workspace, id, inner } = this.#thread;
    const deliveries = new Deliveries(this.#backend, workspace);
    await Promise.all(receivers.map((receiver) => deliveries.add({ workspace, id, inner }, receiver, event)));
  }

  /** Those of a tree's waiting calls that have had no event. */
  async unannounced(topRun: string, calls: CallRef[]): Promise<CallRef[]> {
    const source = { partition: partitions.thread(this.#thread), prefix: `${ANNOUNCED_PREFIX}${topRun}#` };
    const announced = new Set(await all(list(this.#backend.table, source, ({ sk }: Key) => sk)));
    return calls.filter((call) => !announced.has(announcedKey(topRun, call)));
  }

  async noteAnnounced(topRun: string, call: CallRef): Promise<void> {
    await this.#backend.table.put({ pk: partitions.thread(this.#thread), sk: announcedKey(topRun, call) }, IS_NEW);
  }
}
