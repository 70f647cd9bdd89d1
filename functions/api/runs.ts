import { LIMITS } from '../../shared/contract/limits.ts';
import { isFinal, type Run } from '../../shared/contract/runs.ts';
import type { Answer, Handlers, KeyedCall } from '../../shared/http/call.ts';
import { page } from '../../shared/http/page.ts';
import { submitterOf } from '../../shared/http/submitter.ts';
import { answerCall } from '../../shared/runs/answer.ts';
import { cancel } from '../../shared/runs/cancel.ts';
import { assertCopied, findRun, findThreadStore } from '../../shared/runs/find.ts';
import { delegate, resetSession, type Submitted, sendMessage } from '../../shared/runs/submit.ts';
import { waitForEnd, waitUntilBlocked } from '../../shared/runs/wait.ts';
import type { StoredRun } from '../../shared/store/runs.ts';
import type { ThreadStore } from '../../shared/store/thread-store.ts';
import { threadUrl, viewRun } from '../../shared/views/run.ts';
import { bufferedRun } from './buffered-run.ts';

type Waiting = KeyedCall & { query: { wait: number; until?: 'end' | 'pending' | 'blocked' } };

async function afterWait({ baseUrl, query }: Waiting, store: ThreadStore, run: StoredRun): Promise<Run> {
  const { wait, until } = query;
  const waited =
    until === 'blocked'
      ? await waitUntilBlocked(store, run, wait)
      : { run: await waitForEnd(store, run, wait, { until }) };
  return bufferedRun({ ...(await viewRun(baseUrl, store, waited.run)), blockedBy: waited.waiting?.blockedBy });
}

async function accepted(call: Waiting, submit: () => Promise<Submitted>): Promise<Answer<Run>> {
  const began = call.services.now();
  const { store, run, replayed } = await submit();
  // Copying large uploads takes seconds, and the longest wait on top of that would outlast the gateway's patience.
  const left = Math.max(0, LIMITS.waitSeconds - Math.floor((call.services.now() - began) / 1000));
  const json = await afterWait(
    { ...call, query: { ...call.query, wait: Math.min(call.query.wait, left) } },
    store,
    run,
  );
  const headers = {
    Location: `${threadUrl(call.baseUrl, store)}/runs/${run.id}`,
    ...(replayed && { 'Idempotent-Replayed': 'true' }),
  };
  return { status: call.query.wait > 0 && isFinal(json.status) ? 200 : 202, headers, json };
}

export const runs: Handlers<
  'delegate' | 'sendMessage' | 'resetSession' | 'listRuns' | 'getRun' | 'cancelRun' | 'answerCall'
> = {
  async delegate(call) {
    return accepted(call, () => delegate(submitterOf(call, call.params.thread), call.body));
  },

  async sendMessage(call) {
    return accepted(call, () => sendMessage(submitterOf(call, call.params.thread), call.body));
  },

  async resetSession(call) {
    return accepted(call, () => resetSession(submitterOf(call, call.params.thread), call.params.session));
  },

  async listRuns({ baseUrl, workspace, params, query }) {
    const store = assertCopied(await findThreadStore(workspace, params.thread));
    const filters = (['parentRun', 'attachment', 'status'] as const).filter((field) => query[field] !== undefined);
    const json = await page(query, {
      name: 'runs',
      list: (from) => store.runs.list(from),
      keep: filters.length > 0 ? (run) => filters.every((field) => run[field] === query[field]) : undefined,
      view: (run) => viewRun(baseUrl, store, run).then(bufferedRun),
    });
    return { json };
  },

  async getRun(call) {
    const store = await findThreadStore(call.workspace, call.params.thread);
    return { json: await afterWait(call, store, await findRun(store, call.params.run)) };
  },

  async answerCall(call) {
    const { services, workspace, caller, params, body } = call;
    const store = await findThreadStore(workspace, params.thread);
    const run = await findRun(store, params.run);
    await answerCall({ services, store, run, callId: params.callId, caller }, body);
    return { json: await afterWait(call, store, run) };
  },

  async cancelRun(call) {
    const store = await findThreadStore(call.workspace, call.params.thread);
    return { json: await afterWait(call, store, await cancel(store, await findRun(store, call.params.run))) };
  },
};
