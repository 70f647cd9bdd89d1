import { afterAll } from 'vitest';
import { createWorkerHandler } from '../../../functions/worker/handler.ts';
import { createServices } from '../../../shared/runtime/services.ts';
import { readSettings, type Settings } from '../../../shared/runtime/settings.ts';
import type { Entry } from '../../../shared/session/entries.ts';
import { EMPTY_SESSION } from '../../../shared/session/state.ts';
import type { Provider } from '../../support/providers/index.ts';
import { startToolServer } from '../../support/tool-server.ts';
import { apiOf } from '../api/invoke.ts';
import { ENV, memoryAws } from './memory-aws.ts';

const tools = await startToolServer();
afterAll(() => tools.close());

/** It answers with its `say` field, `times` over. */
export const REPEAT = {
  type: 'http',
  name: 'repeat',
  description: 'Repeats.',
  url: tools.serve(({ body: { say = '', times = 1 } }) => say.repeat(times)).url,
  inputSchema: {},
};

/** One shared session, worked by the real api and worker handlers, with one invocation for each action. */
class Desk {
  /** Change it at will: it is stored again before each action. */
  readonly agent;
  readonly entries: Entry[] = [];
  /** As the worker's process has it: warm, or after a restart from the last snapshot. */
  state = EMPTY_SESSION;
  readonly blobs = { putFile: (name, mediaType, bytes) => ({ name, mediaType, data: bytes.toString('base64') }) };
  readonly #settings: Settings;
  readonly #aws: ReturnType<typeof memoryAws>;
  #process;
  #storedAgent?: string;
  #run;

  constructor(settings: Settings, agent: object) {
    this.agent = { instructions: '', tools: [REPEAT], contextTokens: 100_000, ...agent };
    this.#settings = settings;
    this.#aws = memoryAws(settings);
    this.#startProcess();
  }

  /** Delegates, and lets a worker take the run's first action. */
  async start(request: object) {
    await this.#storeAgent();
    this.#run = await this.#api('delegate', { body: { parent: 'boss', attachment: 'help', ...request } });
    await this.act();
  }

  /** The open run's next action. The invocation runs short of time once the log has grown, and so hands the run on. */
  async act() {
    await this.#storeAgent();
    const { table, queue } = this.#aws;
    let appendsLeft = this.state.open ? 1 : 2;
    table.watch = (_, item) => {
      if (item?.sk.startsWith('entry#')) appendsLeft--;
    };
    const [message] = queue.messages;
    const receiptHandle = queue.receive(message, 900);
    const Records = [{ body: message.body, receiptHandle, attributes: { ApproximateReceiveCount: '1' } }];
    await this.#process.worker({ Records }, { getRemainingTimeInMillis: () => (appendsLeft > 0 ? 900_000 : 100_000) });
    queue.remove(message);
    if (this.#process.errors.length > 0) throw this.#process.errors[0];
    await this.#read();
  }

  async cancel() {
    await this.#api('cancelRun', { run: this.#run.id });
    await this.#drain();
  }

  async reset() {
    if (!this.#run) return;
    await this.#api('resetSession', { session: this.#run.session.id });
    await this.#drain();
  }

  /** Goes on in a new process. */
  async restart() {
    this.#startProcess();
    if (this.#run) await this.#read();
  }

  /** A desk of its own that has all that this one has stored, and another agent. */
  async copy(agent: object) {
    const copy = new Desk(this.#settings, agent);
    for (const Item of this.#aws.table.items()) copy.#aws.table.Put({ Item });
    for (const [key, bytes] of this.#aws.bucket.objects) copy.#aws.bucket.objects.set(key, bytes);
    copy.#run = this.#run;
    await copy.#read();
    return copy;
  }

  #startProcess() {
    const errors: Error[] = [];
    const quiet = () => {};
    const log = { debug: quiet, info: quiet, warn: quiet, error: (_, { error }) => errors.push(error) };
    const services = createServices(this.#settings, { clients: this.#aws.clients, log });
    this.#process = { services, errors, api: apiOf(services), worker: createWorkerHandler(services) };
  }

  async #api(route, request: object) {
    const { status, body } = await this.#process.api(route, { thread: 't', ...request });
    if (status >= 300) throw this.#process.errors[0] ?? new Error(`${route}: ${JSON.stringify(body)}`);
    return body;
  }

  async #storeAgent() {
    const json = JSON.stringify(this.agent);
    if (json !== this.#storedAgent) await this.#api('putAgent', { agent: 'agent', body: this.agent });
    this.#storedAgent = json;
    if (this.#run) return;
    await this.#api('putAgent', { agent: 'boss', body: {} });
    const body = { target: 'agent', description: 'Helps.', sessionMode: 'shared' };
    await this.#api('putAttachment', { agent: 'boss', attachment: 'help', body });
  }

  async #drain() {
    while (this.#aws.queue.messages.length > 0) await this.act();
  }

  async #read() {
    const workspace = this.#process.services.deployment.workspace('default');
    const log = workspace.thread(await workspace.threads.get('t')).log(this.#run.session.id);
    for await (const entry of log.entries({ after: this.entries.length })) this.entries.push(entry);
    this.state = await log.load();
  }
}

/** Each call of the result opens a new session, in a deployment of its own that uses these providers. */
export function createDesk(providers: Pick<Provider, 'env'>[]) {
  const settings = readSettings(Object.assign({}, ENV, ...providers.map(({ env }) => env)));
  return (agent: object) => new Desk(settings, agent);
}
