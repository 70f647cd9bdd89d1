import { ROUTES, type RouteId } from '../../../shared/contract/routes.ts';
import { isFinal } from '../../../shared/contract/runs.ts';
import type { Json } from '../../support/providers/types.ts';
import { isLiveThread } from '../checks/lives.ts';
import { isDoomed } from '../checks/seen.ts';
import { type Connection, ROOT_KEY } from '../sim/lambdas.ts';
import type { World } from '../sim/world.ts';
import { secretOf } from './agents.ts';
import { type Action, promptOf, type Task } from './tasks.ts';

/** Longer than any run takes, whatever befalls it. */
export const PATIENCE_MS = 4 * 3_600_000;

export interface Order {
  /** An attachment of `boss`, or else the agent that gets a message. */
  via?: string;
  agent?: string;
  /** Too large for the run's item, and with a file. */
  bulky?: boolean;
  stream?: boolean;
  /** The caller does not try again after a failure. */
  impatient?: boolean;
}

/** A user of the real api handler. It sends a request again after a crash or a 5xx, and notes what it is told. */
export class Caller {
  readonly world: World;
  readonly workspace: string;
  readonly #key: string;

  constructor(world: World, workspace = 'default', key = ROOT_KEY) {
    this.world = world;
    this.workspace = workspace;
    this.#key = key;
  }

  inTenant(key: string): Caller {
    return new Caller(this.world, 'tenant', key);
  }

  task(steps: Action[][] = [], more: Partial<Task> = {}): Task {
    const { tasks } = this.world;
    const task = { marker: `<m${tasks.size}>`, steps, bytes: 0, ...more };
    tasks.set(task.marker, task);
    return task;
  }

  /** The answer's body. Undefined if the caller gave up, or what it named has been deleted. */
  async request(
    id: RouteId,
    pathParameters: Json,
    body?: object,
    { key = '', impatient = false, mayConflict = false, mayRefuse = false, wait = 0 } = {},
  ): Promise<Json> {
    const { lambdas, clock, random, seen } = this.world;
    const event = this.#event(id, pathParameters, key ? { 'idempotency-key': key } : {});
    if (wait > 0) Object.assign(event, { queryStringParameters: { wait: String(wait) } });
    const about = { workspace: pathParameters.workspace ?? this.workspace, id: pathParameters.thread };
    for (let tries = 0; tries < 100; tries++) {
      this.world.note(() => `${id} ${JSON.stringify(pathParameters)} ${key}`);
      const result = await lambdas.invoke('api', { ...event, body: body && JSON.stringify(body) }, about);
      if (result?.statusCode < 300) return result.body ? JSON.parse(result.body) : {};
      if (result?.statusCode === 409 && mayConflict) return JSON.parse(result.body);
      if (result?.statusCode < 500 && mayRefuse) return JSON.parse(result.body);
      if (result?.statusCode < 500) {
        const gone = [401, 404].includes(result.statusCode) && isDoomed(seen, about);
        if (!gone) seen.violations.push(`request refused: ${id}: ${result.body}`);
        return undefined;
      }
      if (impatient) return undefined;
      await clock.sleep(random.between(50, 2_000));
    }
    seen.violations.push(`request refused: ${id} never got an answer`);
  }

  /** One try at a route of the stream function. */
  stream(id: RouteId, pathParameters: Json, headers: object, connection: Connection, query?: object): Promise<void> {
    const about = { workspace: this.workspace, id: pathParameters.thread };
    const event = { ...this.#event(id, pathParameters, headers), queryStringParameters: query };
    return this.world.lambdas.invoke('stream', event, about, connection);
  }

  async send(thread: string, task: Task, { via, agent = 'boss', bulky, stream, impatient }: Order = {}): Promise<Json> {
    const { random, seen } = this.world;
    const token = secretOf(this.workspace, task.marker);
    const body = {
      ...(via ? { parent: 'boss', attachment: via } : { agent }),
      prompt: promptOf(task),
      secrets: token && { token },
      stream,
      ...(bulky && {
        metadata: { noise: random.noise(6_000) },
        files: [{ name: 'input.txt', mediaType: 'text/plain', data: btoa(random.id()) }],
      }),
    };
    const run = await this.#start(via ? 'delegate' : 'sendMessage', { thread }, body, { key: task.marker, impatient });
    if (!run) seen.abandoned.add(task.marker);
    return run;
  }

  /** For a run that has started, so that its session exists. */
  reset({ thread, session }: Json): Promise<Json> {
    return this.#start('resetSession', { thread, session: session.id }, undefined, { key: this.world.random.id() });
  }

  async cancel({ thread, id }: Json): Promise<void> {
    const { seen, clock } = this.world;
    seen.cancelled.set(id, seen.cancelled.get(id) ?? Number.POSITIVE_INFINITY);
    const run = await this.#shown(this.request('cancelRun', { thread, run: id }));
    if (run) seen.cancelled.set(id, Math.min(seen.cancelled.get(id), clock.now));
    const heeded = !run || isFinal(run.status) || seen.stoppedAt.has(id);
    if (!heeded && !isDoomed(seen, { workspace: this.workspace, id: thread }))
      seen.violations.push(`cancel ignored: ${id} has no mark`);
  }

  /** Reads the run, less and less often, until it has ended. */
  async finished(sent: Json): Promise<Json> {
    const { clock } = this.world;
    let run = sent;
    for (let pause = 2_000; run && !isFinal(run.status) && pause < PATIENCE_MS; pause *= 2) {
      await clock.sleep(pause);
      run = await this.#shown(this.request('getRun', { thread: run.thread, run: run.id }));
    }
    return run;
  }

  /** Resolves once the model has been asked about the task. */
  async heard({ marker }: Task): Promise<void> {
    const { clock, seen } = this.world;
    const began = clock.now;
    while (!seen.calls.some((call) => call.marker === marker) && clock.now - began < PATIENCE_MS) {
      await clock.sleep(200 + (clock.now - began) / 10);
    }
  }

  async hook(): Promise<void> {
    await this.request('putWebhook', { webhook: 'app' }, { url: `https://outside.invalid/hook/${this.workspace}` });
    this.world.seen.hooked.add(this.workspace);
  }

  async deleteThread(thread: string): Promise<void> {
    const { table, seen } = this.world;
    const live = () =>
      table.items(`threads#${this.workspace}`).find((item) => item.sk === thread && isLiveThread(item));
    const before = live();
    seen.doomed.add(`${this.workspace}/${thread}`);
    const deleted = await this.request('deleteThread', { thread });
    if (deleted && before && live()?.inner === before.inner) seen.violations.push(`left behind: the thread ${thread}`);
  }

  async expire(thread: string, seconds: number): Promise<void> {
    this.world.seen.doomed.add(`${this.workspace}/${thread}`);
    await this.request('putThread', { thread }, { retentionDays: seconds / 86_400 });
  }

  async deleteWorkspace(workspace: string): Promise<void> {
    this.world.seen.doomed.add(workspace);
    await this.request('deleteWorkspace', { workspace });
  }

  #event(id: RouteId, pathParameters: Json, more: object) {
    const { method, path } = ROUTES[id];
    const headers = { host: 'api.invalid', authorization: `Bearer ${this.#key}`, ...more };
    return { httpMethod: method, resource: path, pathParameters, headers, requestContext: { path } };
  }

  async #start(...request: Parameters<Caller['request']>): Promise<Json> {
    const { clock, seen } = this.world;
    const sentAt = clock.now;
    const run = await this.#shown(this.request(...request));
    if (run)
      seen.accepted.push({
        workspace: this.workspace,
        thread: run.thread,
        run: run.id,
        sentAt,
        answeredAt: clock.now,
      });
    return run;
  }

  async #shown(answer: Promise<Json>): Promise<Json> {
    const run = await answer;
    if (run) this.world.seen.shown.push(run);
    return run;
  }
}
