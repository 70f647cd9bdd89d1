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
import type { Json } from '../../support/providers/types.ts';
import { type Actor, running } from './clock.ts';
import { OTLP } from './collector.ts';
import { Injected, type Service, send } from './network.ts';
import { Workers } from './workers.ts';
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

/** An invocation, or in a worker the work on one message, which inherits from its invocation. */
export interface Invocation extends Actor {
  /** The invocation itself, and for a worker the work that is under way in it. */
  whole: Invocation;
  aboard: Set<Invocation>;
  name: Name;
  label: string;
  /** The thread that it works in, and for a worker the session. */
  about: { workspace?: string; id?: string; inner?: string; session?: string };
  /** Whether one of the invocation's calls has met a fault. */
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
  /** For a worker: whether the message has the invocation to itself, and whether it is only being deferred. */
  alone?: boolean;
  defer?: boolean;
  /** For a worker: whether a receive of its own is under way. */
  receiving?: boolean;
  kill(): void;
}

/** A streamed answer: where it is written, and how long its client stays. */
export interface Connection {
  response: Writable;
  ms: number;
}

export function senderTo(service: Service, world: () => World) {
  return (command: Json) =>
    send(world(), { service, operation: command.constructor.name.replace(/Command$/, ''), input: command.input });
}

const eachFunction = <Value>(make: () => Value) =>
  Object.fromEntries(Object.keys(HANDLERS).map((name) => [name, make()])) as Record<Name, Value>;

/** Lambda: warm processes that each serve one invocation at a time, the account's quota and the janitor's schedule. */
export class Lambdas {
  readonly busy = eachFunction(() => 0);
  /** So far: how many invocations began, how long those that are over took, and how many the quota refused. */
  readonly invoked = eachFunction(() => 0);
  readonly billedMs = eachFunction(() => 0);
  readonly throttled = eachFunction(() => 0);
  readonly workers: Workers;
  newest?: Invocation;
  readonly #warm = eachFunction((): Json[] => []);
  readonly #world: World;
  readonly #awaitingPass: (() => void)[] = [];
  #count = 0;

  constructor(world: World) {
    this.#world = world;
    this.workers = new Workers(world);
  }

  /** Whether the account's quota refuses an invocation now. All functions share it. */
  isThrottled(name: Name): boolean {
    const world = this.#world;
    if (Object.values(this.busy).reduce((a, b) => a + b) < world.weather.quota) return false;
    world.note(() => `the quota refuses ${name}`);
    this.throttled[name]++;
    return true;
  }

  /** Resolves to undefined if the invocation is throttled, is killed or throws. */
  invoke(name: Name, event: Json, about: Invocation['about'] = {}, connection?: Connection): Promise<Json> {
    const world = this.#world;
    const { clock, random, weather } = world;
    if (this.isThrottled(name)) return clock.sleep(random.between(5, 50));
    const warm = this.#warm[name];
    const reuse = warm.length > 0 && !random.chance(weather.cold);
    const handler = reuse ? warm.splice(random.between(0, warm.length - 1), 1)[0] : this.#startProcess(name);
    const ms = connection?.ms ?? (name === 'worker' ? weather.workerSeconds : TIMEOUT_SECONDS[name]) * 1000;
    const began = clock.now;
    const label = `${name}-${++this.#count}`;
    this.busy[name]++;
    this.invoked[name]++;

    return new Promise((resolve) => {
      const finish = (result?: Json) => {
        if (!timeout.fire) return;
        timeout.fire = undefined;
        this.busy[name]--;
        this.billedMs[name] += clock.now - began;
        if (!invocation.dead) warm.push(handler);
        if (name === 'worker') this.workers.ended(invocation, result);
        resolve(result);
      };
      const kill = () => {
        invocation.dead = true;
        world.note(() => `${label} is killed`);
        finish();
      };
      const invocation = { name, label, about, aboard: new Set(), dead: false, frozenUntil: 0, kill } as Invocation;
      invocation.whole = invocation;
      this.newest = invocation;
      const timeout = clock.after(ms, kill);
      const context = {
        awsRequestId: label,
        getRemainingTimeInMillis: () => began + ms - clock.now,
        // The worker holds this against the memory of the real process.
        get memoryLimitInMB() {
          return invocation.aboard.size < weather.memoryHolds ? '1000000' : '1';
        },
      };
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
    const { sessionsPerWorker, workers: workerInvocations } = weather;
    const services = createServices(
      { ...SETTINGS, sessionsPerWorker, workerInvocations, otlp: weather.traced ? OTLP : undefined },
      {
        clients: { dynamodb, sqs: client('sqs'), s3: async () => client('s3') },
        log: { debug: quiet, info: quiet, warn, error },
        now: () => EPOCH + clock.now + skew,
        randomId: () => random.id(),
      },
    );
    return name === 'worker' ? createWorkerHandler(services, this.workers.receive) : HANDLERS[name](services);
  }
}
