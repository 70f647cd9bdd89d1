import { TIMEOUT_SECONDS } from '../../../infra/aws/timeouts.ts';
import type { Json } from '../../support/providers/types.ts';
import type { World } from './world.ts';

/** The event source's concurrency, as the construct has it by default. */
const INVOCATIONS = 2;

/** The standard queue of deliveries, with its event source mapping. It keeps no order, and may repeat or lose a message. */
export class Outbox {
  /** Messages that are delayed, visible or in work. */
  length = 0;
  readonly #world: World;
  readonly #visible: string[] = [];
  /** By receipt handle. */
  readonly #received = new Map<string, { fire?: () => void }>();
  #count = 0;

  constructor(world: World) {
    this.#world = world;
  }

  SendMessage({ MessageBody, DelaySeconds }: Json) {
    for (let copies = this.#world.befalls('duplicate') ? 2 : 1; copies > 0; copies--) {
      this.length++;
      this.#show(MessageBody, DelaySeconds * 1000);
    }
    return {};
  }

  /** A receive that does not wait asks only some of SQS's servers, so it may miss messages. */
  ReceiveMessage({ MaxNumberOfMessages: most, VisibilityTimeout }: Json) {
    const bodies = this.#visible.splice(0, this.#world.random.between(0, most));
    return { Messages: bodies.map((body) => this.#receive(body, VisibilityTimeout)) };
  }

  DeleteMessage({ ReceiptHandle }: Json) {
    const comeback = this.#received.get(ReceiptHandle);
    if (!comeback) return {};
    comeback.fire = undefined;
    this.#received.delete(ReceiptHandle);
    this.length--;
    return {};
  }

  #show(body: string, delayMs: number) {
    const world = this.#world;
    world.clock.after(delayMs + world.random.between(1, 100), () => {
      if (world.befalls('dead-letter')) return void this.length--;
      this.#visible.push(body);
      this.#pollSoon();
    });
  }

  #receive(Body: string, seconds: number) {
    const id = `o${++this.#count}`;
    const comeBack = () => this.#received.delete(id) && this.#show(Body, 0);
    this.#received.set(id, this.#world.clock.after(seconds * 1000, comeBack));
    return { MessageId: id, ReceiptHandle: id, Body };
  }

  #pollSoon() {
    const world = this.#world;
    world.clock.after(world.random.between(1, 100), async () => {
      if (this.#visible.length === 0 || world.lambdas.busy.webhooks >= INVOCATIONS) return;
      const message = this.#receive(this.#visible.shift(), TIMEOUT_SECONDS.webhooks);
      const event = { Records: [{ messageId: message.MessageId, body: message.Body }] };
      const result = await world.lambdas.invoke('webhooks', event);
      if (result?.batchItemFailures.length === 0 && !world.befalls('redelivery')) this.DeleteMessage(message);
      this.#pollSoon();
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
