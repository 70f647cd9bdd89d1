import type { Writable } from 'node:stream';
import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { createApiHandler } from '../../../functions/api/handler.ts';
import { createJanitorHandler } from '../../../functions/janitor/handler.ts';
import { createStreamHandler } from '../../../functions/stream/handler.ts';
import { createWebhooksHandler } from '../../../functions/webhooks/handler.ts';
import { createWorkerHandler } from '../../../functions/worker/handler.ts';
import { TIMEOUT_SECONDS } from '../../../infra/aws/timeouts.ts';
import { once } from '../../../shared/runtime/once.ts';
import { createServices } from '../../../shared/runtime/services.ts';
import { readSettings } from '../../../shared/runtime/settings.ts';
import { parseWake } from '../../../shared/store/queue.ts';
import type { Json } from '../../support/providers/types.ts';
import { type Actor, running } from './clock.ts';
import { Injected, type Service, send } from './network.ts';
import type { Message } from './queue.ts';
import type { World } from './world.ts';

const HANDLERS = {
  api: createApiHandler,
  stream: createStreamHandler,
  worker: createWorkerHandler,
  janitor: createJanitorHandler,
  webhooks: createWebhooksHandler,
};
type Name = keyof typeof HANDLERS;

export const ROOT_KEY = 'root-key';
export const EPOCH = Date.UTC(2026, 0);

/** Leases, receives and the janitor's times are as on AWS. Streams are closed sooner, so that watchers reconnect. */
export const SETTINGS = readSettings({
  SUBTHREAD_TABLE: 'subthread',
  SUBTHREAD_BUCKET: 'subthread',
  SUBTHREAD_QUEUE_URL: 'subthread.fifo',
  SUBTHREAD_OUTBOX_URL: 'outbox',
  SUBTHREAD_ADMIN_KEY: ROOT_KEY,
  SUBTHREAD_ENCRYPTION_KEY: 'simulated',
  SUBTHREAD_STREAM_SECONDS: '3',
});

/** The store wraps it in a document client, whose `send` is the simulation's. */
const dynamodb = new DynamoDBClient({ region: SETTINGS.region });

export interface Invocation extends Actor {
  name: Name;
  label: string;
  /** The thread that it works in, and for a worker the session. */
  about: { workspace?: string; id?: string; session?: string };
  /** Whether one of its calls has met a fault. */
  troubled?: boolean;
  /** Whether it has written to the table, and whether its last call to the table failed. */
  wrote?: boolean;
  cutOff?: boolean;
  /** For a worker: whether it found that another has written to its session. */
  fenced?: boolean;
  /** For a worker: how often its message has been received. */
  receives?: number;
  /** For a worker: when its message was given to another. */
  replacedAt?: number;
  kill(): void;
}

/** A streamed answer: where it is written, and how long its client stays. */
export interface Connection {
  response: Writable;
  ms: number;
}

const OUTAGE_MS = 300_000;
/** How long Lambda's poller holds a message that it cannot find a worker for. */
const THROTTLED_SECONDS = 60;

export function senderTo(service: Service, world: () => World) {
  return (command: Json) =>
    send(world(), { service, operation: command.constructor.name.replace(/Command$/, ''), input: command.input });
}

/** Lambda: warm processes that each serve one invocation at a time, the queue's poller and the janitor's schedule. */
export class Lambdas {
  readonly busy: Record<Name, number> = { api: 0, stream: 0, worker: 0, janitor: 0, webhooks: 0 };
  workerInvocations = 0;
  readonly #warm: Record<Name, Json[]> = { api: [], stream: [], worker: [], janitor: [], webhooks: [] };
  readonly #world: World;
  readonly #awaitingPass: (() => void)[] = [];
  /** The worker that is at work on each message. */
  readonly #holders = new Map<string, Invocation>();
  #count = 0;

  constructor(world: World) {
    this.#world = world;
    world.queue.changed = () => world.clock.after(world.random.between(1, 20), () => this.#poll());
  }

  /** Resolves to undefined if the invocation is killed or throws. */
  invoke(name: Name, event: Json, about: Invocation['about'] = {}, connection?: Connection): Promise<Json> {
    const world = this.#world;
    const { clock, random, weather } = world;
    const warm = this.#warm[name];
    const reuse = warm.length > 0 && !random.chance(weather.cold);
    const handler = reuse ? warm.splice(random.between(0, warm.length - 1), 1)[0] : this.#startProcess(name);
    const ms = connection?.ms ?? (name === 'worker' ? weather.workerSeconds : TIMEOUT_SECONDS[name]) * 1000;
    const deadline = clock.now + ms;
    const label = `${name}-${++this.#count}`;
    const { messageId: message, attributes } = event.Records?.[0] ?? {};
    const receives = Number(attributes?.ApproximateReceiveCount);
    this.busy[name]++;
    if (name === 'worker') this.workerInvocations++;

    return new Promise((resolve) => {
      const finish = (result?: Json) => {
        if (!timeout.fire) return;
        timeout.fire = undefined;
        this.busy[name]--;
        if (this.#holders.get(message) === invocation) this.#holders.delete(message);
        if (!invocation.dead) warm.push(handler);
        // A worker that loses the table or the session in mid-work cannot record why it leaves, so it seems to have died.
        const vanished = (invocation.wrote && invocation.cutOff) || invocation.fenced;
        if (result?.batchItemFailures?.length && vanished && !invocation.replacedAt) this.#noteDeath(invocation);
        resolve(result);
      };
      const kill = () => {
        invocation.dead = true;
        if (!invocation.replacedAt) this.#noteDeath(invocation);
        world.note(() => `${label} is killed`);
        finish();
      };
      const invocation: Invocation = { name, label, about, receives, dead: false, frozenUntil: 0, kill };
      if (message) this.#holders.set(message, invocation);
      const timeout = clock.after(ms, kill);
      const context = { awsRequestId: label, getRemainingTimeInMillis: () => deadline - clock.now };
      // Only the janitor throws, and it has logged each cause.
      running.run(invocation, () =>
        handler(event, ...(connection ? [connection.response] : []), context).then(finish, () => finish()),
      );
    });
  }

  /** A pass with nothing due would only read empty pages, so it is left out. */
  readonly startJanitor = once(() => {
    const { clock, table, weather, random } = this.#world;
    const tick = () => {
      clock.after(60_000, tick);
      if (!table.due().some(({ dsk }) => Number(dsk) <= EPOCH + clock.now + weather.skewMs)) return;
      this.invoke('janitor', {});
      for (const resolve of this.#awaitingPass.splice(0)) resolve();
    };
    clock.after(random.between(0, 60_000), tick);
  });

  /** Resolves as the janitor's next pass begins. */
  nextPass(): Promise<void> {
    this.startJanitor();
    return new Promise((resolve) => this.#awaitingPass.push(resolve));
  }

  #noteDeath({ about: { session } }: Invocation) {
    const { seen } = this.#world;
    if (!session) return;
    seen.troubled.add(session);
    seen.deaths.push({ session, seq: seen.sessions.get(session)?.seq ?? 0 });
  }

  /** A message has come back. If a worker still has it, that worker's lease has run out. */
  #replaceHolder({ id }: Message) {
    const { seen, clock } = this.#world;
    const holder = this.#holders.get(String(id));
    if (!holder) return;
    if (!holder.troubled) seen.violations.push(`lease ran out: under ${holder.label}, which met no fault`);
    holder.replacedAt = clock.now;
    this.#holders.delete(String(id));
    // Nobody can tell it from a dead one.
    this.#noteDeath(holder);
  }

  #startProcess(name: Name) {
    const world = this.#world;
    const { clock, random, weather } = world;
    const skew = random.between(-weather.skewMs, weather.skewMs);
    const client = (service: Service) => ({ send: senderTo(service, () => world) });
    const quiet = () => {};
    const warn = (message: string) => {
      world.note(() => message);
      if (message === 'another worker has the session') (running.getStore() as Invocation).fenced = true;
    };
    const error = (message: string, { error }: Json) => {
      world.note(() => `${message}: ${error.message}`);
      const expected = error instanceof Injected || error.name === 'ReceiptHandleIsInvalid';
      if (!expected) world.seen.errors.push({ ...(running.getStore() as Invocation), error });
    };
    return HANDLERS[name](
      createServices(SETTINGS, {
        clients: { dynamodb, sqs: client('sqs'), s3: async () => client('s3') },
        log: { debug: quiet, info: quiet, warn, error },
        now: () => EPOCH + clock.now + skew,
        randomId: () => random.id(),
      }),
    );
  }

  #poll() {
    const world = this.#world;
    const { queue, random, weather, seen } = world;
    for (let ready = queue.ready(); ready.length > 0 && this.busy.worker < weather.workers; ready = queue.ready()) {
      const message = random.pick(ready);
      if (world.befalls('dead-letter')) {
        world.note(() => `dead letter ${message.body}`);
        seen.deadLettered.add(parseWake(message.body).run);
        seen.deadLetteredIn.add(message.group);
        this.#replaceHolder(message);
        queue.remove(message);
      } else if (world.throttles-- > 0 || world.befalls('lambda-throttled')) {
        world.note(() => `throttled ${message.body}`);
        this.#replaceHolder(message);
        queue.receive(message, THROTTLED_SECONDS);
      } else this.#deliver(message);
    }
  }

  async #deliver(message: Message) {
    const world = this.#world;
    const { queue, weather, clock } = world;
    this.#replaceHolder(message);
    if (world.befalls('duplicate')) queue.add(message);
    if (world.befalls('store-outage')) world.storeOutUntil = clock.now + OUTAGE_MS;
    const receiptHandle = queue.receive(message, weather.workerSeconds);
    const { thread, session } = parseWake(message.body);
    const attributes = { ApproximateReceiveCount: String(message.receives) };
    const record = { messageId: String(message.id), receiptHandle, body: message.body, attributes };
    world.note(() => `receive ${message.receives} of ${message.body}`);

    const result = await this.invoke('worker', { Records: [record] }, { ...thread, session });
    if (result?.batchItemFailures.length === 0 && !world.befalls('redelivery')) queue.delete(receiptHandle);
    queue.changed();
  }
}
