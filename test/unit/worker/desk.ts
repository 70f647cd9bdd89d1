import { runCalls } from '../../../functions/worker/calls/run-calls.ts';
import { createModels } from '../../../functions/worker/models/providers.ts';
import { endRun } from '../../../functions/worker/run/end.ts';
import { LiveText } from '../../../functions/worker/run/live-text.ts';
import type { ActionScope } from '../../../functions/worker/run/scope.ts';
import { startRun } from '../../../functions/worker/run/start.ts';
import { SessionWriter } from '../../../functions/worker/session/writer.ts';
import { modelStep } from '../../../functions/worker/step/model-step.ts';
import { limitsOf } from '../../../shared/contract/limits.ts';
import { createServices } from '../../../shared/runtime/services.ts';
import { readSettings } from '../../../shared/runtime/settings.ts';
import type { Entry } from '../../../shared/session/entries.ts';
import { fold } from '../../../shared/session/fold.ts';
import { openCalls } from '../../../shared/session/next.ts';
import { EMPTY_SESSION } from '../../../shared/session/state.ts';
import type { Provider } from '../../support/providers/index.ts';

/** It answers with its `say` field, `times` over. */
export const REPEAT = { type: 'http', name: 'repeat', description: 'Repeats.', url: 'http://tool', inputSchema: {} };

const asStored = <Value>(value: Value): Value => JSON.parse(JSON.stringify(value));

/** The worker's actions, one at a time, on one session that is kept in memory. Each call of `open` gives a new one. */
export function createDesk(providers: Provider[]) {
  const names = { SUBTHREAD_TABLE: 't', SUBTHREAD_BUCKET: 'b', SUBTHREAD_QUEUE_URL: 'q' };
  const env = { ...names, SUBTHREAD_LOG_LEVEL: 'SILENT', SUBTHREAD_RETRY_MS: '1' };
  const services = createServices(readSettings(Object.assign(env, ...providers.map((provider) => provider.env))));
  const models = createModels(services);

  return function open(given: object) {
    const agent = { id: 'agent', instructions: '', tools: [REPEAT], contextTokens: 100_000, ...given };
    const entries: Entry[] = [];
    const files = new Map<string, Buffer>();
    let snapshot = EMPTY_SESSION;
    const log = {
      append: async (entry) => entries.push(asStored(entry)),
      entry: async (seq) => entries[seq - 1],
      async saveSnapshot(state) {
        snapshot = asStored(state);
      },
    };
    const blobs = {
      getFile: async ({ blob }) => files.get(blob),
      putFile(name, mediaType, bytes) {
        const blob = String(files.size);
        files.set(blob, bytes);
        return { name, mediaType, size: bytes.length, blob };
      },
    };
    let writer = new SessionWriter(log, EMPTY_SESSION, () => 0);
    const job = (): ActionScope => ({
      services,
      models,
      writer,
      agent,
      run: { id: writer.state.open?.run },
      request: { mode: 'shared' },
      limits: limitsOf().limits,
      contextTokens: agent.contextTokens,
      workspace: { agents: { get: () => agent }, attachmentsOf: () => ({ list: () => [] }) },
      store: { ref: {}, blobs, sessions: { ensure() {} } },
      liveText: new LiveText({ services }, {}),
      delivery: {},
      signal: new AbortController().signal,
      throwIfStopped() {},
      measure() {},
      post(_, { body }) {
        const { say = '', times = 1 } = JSON.parse(body);
        return { status: 200, headers: {}, bytes: Buffer.from(say.repeat(times)) };
      },
    });

    return {
      agent,
      entries,
      blobs,
      get state() {
        return writer.state;
      },
      start: (request: object) => startRun(job(), { id: `run${entries.length}` }, { mode: 'shared', ...request }),
      /** The open run's next action: its open calls, or else a step. */
      async act() {
        const finale = openCalls(writer.open).length > 0 ? await runCalls(job()) : await modelStep(job());
        if (finale.kind === 'end') await endRun(job(), finale);
      },
      end: (status: 'cancelled' | 'completed') => endRun(job(), { outcome: { status } }),
      /** Goes on as a cold worker would: from the last snapshot, and the entries after it. */
      restart() {
        writer = new SessionWriter(log, entries.slice(snapshot.seq).reduce(fold, snapshot), () => 0);
      },
    };
  };
}
