import { afterAll, afterEach, expect, onTestFinished } from 'vitest';
import { createWorkerHandler } from '../../../functions/worker/handler.ts';
import { createEmulatorClients } from '../../../infra/local/emulator-clients.ts';
import type { StackOptions } from '../../../infra/local/stack.ts';
import { createServices, type ServiceOverrides } from '../../../shared/runtime/services.ts';
import { addUsage } from '../../../shared/session/entries.ts';
import { type ModelRequest, PROVIDERS, type ProviderName, startProvider } from '../../support/providers/index.ts';
import { startToolServer } from '../../support/tool-server.ts';
import { type apiOf, POLL, startService } from '../api/service.ts';

export { POLL };

export const call = (name: string, input: object | string = {}) => ({ name, input });

/** The requests that ask for a summary, and those that do not. */
export const isSummary = (request: ModelRequest) => request.system.includes('keep the memory');

function tenant(api: ReturnType<typeof apiOf>) {
  const items = async (path: string) => (await api.pages(path)).flat();
  return {
    ...api,
    attach: (parent: string, id: string, target: string, sessionMode = 'shared') =>
      api.ok('PUT', `/agents/${parent}/attachments/${id}`, { target, description: `Ask ${id}.`, sessionMode }),
    message: (thread: string, prompt: string, { wait = 25, ...more } = {}) =>
      api.ok('POST', `/threads/${thread}/messages?wait=${wait}`, { agent: 'boss', prompt, ...more }),
    read: (run, wait = 0) => api.ok('GET', `/threads/${run.thread}/runs/${run.id}?wait=${wait}`),
    ended: (run) => api.ok('GET', `/threads/${run.thread}/runs/${run.id}?wait=25`),
    cancel: (run) => api.ok('POST', `/threads/${run.thread}/runs/${run.id}/cancel`),
    runs: (thread: string) => items(`/threads/${thread}/runs?limit=100`),
    timeline: (run) => items(`/threads/${run.thread}/sessions/${run.session.id}/timeline?limit=100`),
    context: (run) => api.ok('GET', `/threads/${run.thread}/runs/${run.id}/context`),
    download: async ({ url }) => (await api.call('GET', url.slice(url.indexOf('/v1/') + 3))).text,
  };
}

/** A stack with all three providers and a tool server. A test fails if any provider has refused a request in it. */
export async function startWorld({ env, ...options }: Partial<StackOptions> = {}) {
  const started = await Promise.all(PROVIDERS.map((name) => startProvider(name)));
  const tools = await startToolServer();
  const { stack, api } = await startService({
    ...options,
    env: Object.assign({ SUBTHREAD_MODEL: started[0].model }, ...started.map((provider) => provider.env), env),
  });
  afterAll(() => Promise.all([tools.close(), ...started.map((provider) => provider.close())]));
  afterEach(() => {
    const refusals = started.flatMap((provider) => provider.refusals.splice(0));
    for (const provider of started) {
      provider.requests.length = 0;
      provider.reply = () => 'ok';
    }
    expect(refusals.map(({ reason }) => reason)).toEqual([]);
  });

  let workspaces = 0;
  return {
    stack,
    tools,
    /** The default model's provider. */
    model: started[0],
    provider: (name: ProviderName) => started[PROVIDERS.indexOf(name)],
    /** A new workspace, where `boss` has `helper` attached as `shared` and as `isolated`. */
    async hire(helper = {}) {
      const own = await api.as(['read', 'run', 'configure', 'admin'], `w${++workspaces}`);
      await own.hire(helper);
      return tenant(own);
    },
    /** Stops the stack's own workers until the test ends, so that the test hands out the messages. */
    async takeQueue() {
      await Promise.all([stack.poller.pause(), stack.janitor.pause()]);
      onTestFinished(() => {
        stack.poller.resume();
        stack.janitor.resume();
      });
      return async (run) => {
        for (;;) {
          const record = await stack.queue.receive(1);
          if (record?.body.includes(run.id)) return record;
          if (record) await stack.queue.delete(record);
        }
      };
    },
    /** A worker process that has nothing cached, and works only the message that it is given. After `kill`, none of its calls to AWS goes out. */
    coldWorker(overrides: ServiceOverrides = {}) {
      const life = new AbortController();
      const clients = createEmulatorClients(stack.settings, life.signal);
      const handler = createWorkerHandler(
        createServices({ ...stack.settings, sessionsPerWorker: 1 }, { clients, ...overrides }),
      );
      return {
        clients,
        kill: () => life.abort(),
        /** True if the message was worked, and deleted. */
        async work(record, getRemainingTimeInMillis = () => 900_000) {
          const result = await handler({ Records: [record] }, { getRemainingTimeInMillis });
          if (result.batchItemFailures.length > 0) return false;
          await stack.queue.delete(record);
          return true;
        },
      };
    },
  };
}

/** The usage of the model calls that a timeline shows for a run, added up. */
export function usageShown(entries, run) {
  const calls = entries.filter((entry) => entry.run === run.id && entry.model);
  return addUsage(...calls.map(({ usage }) => usage));
}
