import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { createApiHandler } from '../../../functions/api/handler.ts';
import { createJanitorHandler } from '../../../functions/janitor/handler.ts';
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

const HANDLERS = { api: createApiHandler, worker: createWorkerHandler, janitor: createJanitorHandler };
type Name = keyof typeof HANDLERS;

export const ROOT_KEY = 'root-key';
export const EPOCH = Date.UTC(2026, 0);

/** Leases, receives and the janitor's times are as on AWS. */
export const SETTINGS = readSettings({
  SUBTHREAD_TABLE: 'subthread',
  SUBTHREAD_BUCKET: 'subthread',
  SUBTHREAD_QUEUE_URL: 'subthread.fifo',
  SUBTHREAD_ADMIN_KEY: ROOT_KEY,
});

/** The store wraps it in a document client, whose `send` is the simulation's. */
const dynamodb = new DynamoDBClient({ region: SETTINGS.region });

export interface Invocation extends Actor {
  name: Name;
  label: string;
  /** The thread that it works in, and for a worker the session. */
  about: { workspace?: string; id?: string; session?: string };
  kill(): void;
}

export function senderTo(service: Service, world: () => World) {
  return (command: Json) =>
    send(world(), { service, operation: command.constructor.name.replace(/Command$/, ''), input: command.input });
}

/** Lambda: warm processes that each serve one invocation at a time, the queue's poller and the janitor's schedule. */
export class Lambdas {
  readonly busy: Record<Name, number> = { api: 0, worker: 0, janitor: 0 };
  readonly #warm: Record<Name, Json[]> = { api: [], worker: [], janitor: [] };
  readonly #world: World;
  readonly #awaitingPass: (() => void)[] = [];
  #count = 0;

  constructor(world: World) {
    this.#world = world;
    world.queue.changed = () => world.clock.after(world.random.between(1, 20), () => this.#poll());
  }

  /** Resolves to undefined if the invocation is killed or throws. */
  invoke(name: Name, event: Json, about: Invocation['about'] = {}): Promise<Json> {
    const world = this.#world;
    const { clock, random, weather } = world;
    const warm = this.#warm[name];
    const reuse = warm.length > 0 && !random.chance(weather.cold);
    const handler = reuse ? warm.splice(random.between(0, warm.length - 1), 1)[0] : this.#startProcess(name);
    const ms = (name === 'worker' ? weather.workerSeconds : TIMEOUT_SECONDS[name]) * 1000;
    const deadline = clock.now + ms;
    const label = `${name}-${++this.#count}`;
    this.busy[name]++;

    return new Promise((resolve) => {
      const finish = (result?: Json) => {
        if (!timeout.fire) return;
        timeout.fire = undefined;
        this.busy[name]--;
        if (!invocation.dead) warm.push(handler);
        resolve(result);
      };
      const kill = () => {
        invocation.dead = true;
        world.note(() => `${label} is killed`);
        finish();
      };
      const invocation: Invocation = { name, label, about, dead: false, frozenUntil: 0, kill };
      const timeout = clock.after(ms, kill);
      const context = { awsRequestId: label, getRemainingTimeInMillis: () => deadline - clock.now };
      // Only the janitor throws, and it has logged each cause.
      running.run(invocation, () => handler(event, context).then(finish, () => finish()));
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

  #startProcess(name: Name) {
    const world = this.#world;
    const { clock, random, weather } = world;
    const skew = random.between(-weather.skewMs, weather.skewMs);
    const client = (service: Service) => ({ send: senderTo(service, () => world) });
    const quiet = () => {};
    const error = (message: string, { error }: Json) => {
      world.note(() => `${message}: ${error.message}`);
      const expected = error instanceof Injected || error.name === 'ReceiptHandleIsInvalid';
      if (!expected) world.seen.errors.push({ ...(running.getStore() as Invocation), error });
    };
    return HANDLERS[name](
      createServices(SETTINGS, {
        clients: { dynamodb, sqs: client('sqs'), s3: async () => client('s3') },
        log: { debug: quiet, info: quiet, warn: (message) => world.note(() => message), error },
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
        queue.remove(message);
      } else this.#deliver(message);
    }
  }

  async #deliver(message: Message) {
    const world = this.#world;
    const { queue, weather, seen } = world;
    if (world.befalls('duplicate')) queue.add(message);
    const receiptHandle = queue.receive(message, weather.workerSeconds);
    const { thread, session } = parseWake(message.body);
    if (message.receives > SETTINGS.maxReceives) seen.spentReceives.add(session);
    const attributes = { ApproximateReceiveCount: String(message.receives) };
    const record = { messageId: String(message.id), receiptHandle, body: message.body, attributes };
    world.note(() => `receive ${message.receives} of ${message.body}`);

    const result = await this.invoke('worker', { Records: [record] }, { ...thread, session });
    if (result?.batchItemFailures.length === 0 && !world.befalls('redelivery')) queue.delete(receiptHandle);
    queue.changed();
  }
}
