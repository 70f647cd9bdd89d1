import { TIMEOUT_SECONDS } from '../../../infra/aws/timeouts.ts';
import type { Json } from '../../support/providers/types.ts';
import type { World } from './world.ts';

/** The event source's concurrency, as the construct has it by default. */
const INVOCATIONS = 2;

/** The standard queue of deliveries, with its event source mapping. It keeps no order, and may repeat or lose a message. */
export class Outbox {
  /** Messages that are delayed, or in work. */
  length = 0;
  readonly #world: World;
  #count = 0;

  constructor(world: World) {
    this.#world = world;
  }

  SendMessage({ MessageBody, DelaySeconds }: Json) {
    this.#add(MessageBody, DelaySeconds * 1000);
    if (this.#world.befalls('duplicate')) this.#add(MessageBody, DelaySeconds * 1000);
    return {};
  }

  #add(body: string, delayMs: number) {
    const world = this.#world;
    this.length++;
    world.clock.after(delayMs + world.random.between(1, 200), async () => {
      while (world.lambdas.busy.webhooks >= INVOCATIONS) await world.clock.sleep(100);
      if (!world.befalls('dead-letter')) {
        const result = await world.lambdas.invoke('webhooks', { Records: [{ messageId: `o${++this.#count}`, body }] });
        const isDone = result?.batchItemFailures.length === 0 && !world.befalls('redelivery');
        if (!isDone) this.#add(body, TIMEOUT_SECONDS.webhooks * 1000);
      }
      this.length--;
    });
  }
}

/** A webhook's receiver. While the weather lasts it may be down, or take an event and then never answer. */
export async function receiver(world: World, { path, headers, body, signal }: Json) {
  const { clock, random, seen } = world;
  const reply = (statusCode: number) => ({ statusCode, headers: {}, body: { dump: async () => {} } });
  await clock.sleep(random.between(5, 500), signal);
  if (world.befalls('tool-down')) return reply(503);
  seen.events.push({ workspace: path.split('/').at(-1), id: headers['webhook-id'], ...JSON.parse(body) });
  if (world.befalls('unanswered')) await clock.sleep(60_000, signal);
  return reply(204);
}
