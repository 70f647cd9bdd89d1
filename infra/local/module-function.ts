import { once } from 'node:events';
import { pathToFileURL } from 'node:url';
import { Worker } from 'node:worker_threads';
import { createContext } from './lambda.ts';

/** The longest that Lambda lets a function run. The caller gives up sooner, at the agent's `toolTimeoutSeconds`. */
const TIMEOUT_SECONDS = 900;

/** A result as JSON text, or an error in Lambda's form. */
export interface Outcome {
  result?: string;
  error?: { errorType: string; errorMessage: string };
}

/** What each thread runs. It is text so that it needs no file of its own in the package. A message with no event only loads the module. */
const RUNTIME = `
const { parentPort, workerData } = process.getBuiltinModule('node:worker_threads');
parentPort.on('message', async ({ event, context, deadline }) => {
  try {
    const module = await import(workerData);
    const handler = module.handler ?? module.default?.handler;
    if (typeof handler !== 'function') throw new Error('it exports no function "handler"');
    const getRemainingTimeInMillis = () => Math.max(0, deadline - Date.now());
    const value = event && (await handler(JSON.parse(event), { ...context, getRemainingTimeInMillis }));
    parentPort.postMessage({ result: JSON.stringify(value) ?? 'null' });
  } catch (error) {
    parentPort.postMessage({ error: { errorType: String(error?.name ?? typeof error), errorMessage: String(error?.message ?? error) } });
  }
});`;

/**
 * Runs a module's `handler` as Lambda would. Each invocation has a thread to itself, which a later one may reuse, so
 * a handler that crashes, exits or never yields cannot take the stack with it.
 */
export class ModuleFunction {
  readonly #name: string;
  readonly #url: string;
  readonly #threads = new Map<Worker, 'idle' | 'busy'>();

  constructor(name: string, path: string) {
    this.#name = name;
    this.#url = pathToFileURL(path).href;
  }

  async whyUnusable(): Promise<string | undefined> {
    return (await this.invoke(undefined)).error?.errorMessage.split(/\n| imported from /)[0];
  }

  async invoke(event: string | undefined): Promise<Outcome> {
    const [thread = this.#start()] = [...this.#threads].find(([, state]) => state === 'idle') ?? [];
    this.#threads.set(thread, 'busy');
    const { getRemainingTimeInMillis, ...context } = createContext(this.#name, TIMEOUT_SECONDS);
    const timer = setTimeout(() => thread.terminate(), TIMEOUT_SECONDS * 1000);
    const answered = new AbortController();
    try {
      thread.postMessage({ event, context, deadline: Date.now() + getRemainingTimeInMillis() });
      const [outcome] = await Promise.race([
        once(thread, 'message', answered),
        once(thread, 'exit', answered).then(([code]) => Promise.reject(new Error(`it exited with status ${code}`))),
      ]);
      if (this.#threads.has(thread)) this.#threads.set(thread, 'idle');
      return outcome;
    } catch (error) {
      return { error: { errorType: 'Runtime.ExitError', errorMessage: String((error as Error)?.message ?? error) } };
    } finally {
      clearTimeout(timer);
      answered.abort();
    }
  }

  async close(): Promise<void> {
    await Promise.all([...this.#threads.keys()].map((thread) => thread.terminate()));
  }

  #start(): Worker {
    const thread = new Worker(RUNTIME, { eval: true, workerData: this.#url });
    const forget = (): boolean => this.#threads.delete(thread);
    return thread.on('error', forget).on('exit', forget);
  }
}
