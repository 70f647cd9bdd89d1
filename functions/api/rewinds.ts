import type { Handlers } from '../../shared/http/call.ts';
import { submitterOf } from '../../shared/http/submitter.ts';
import { findThread } from '../../shared/runs/find.ts';
import { fork, waitForCopy } from '../../shared/runs/fork.ts';
import { rewind } from '../../shared/runs/rewind.ts';
import { threadUrl } from '../../shared/views/run.ts';
import { viewThread } from '../../shared/views/thread.ts';

/** A fork is answered after this long, whole or not. The gateway waits 29 s. */
const FORK_WAIT_MS = 20_000;

const REPLAYED = { 'Idempotent-Replayed': 'true' };

export const rewinds: Handlers<'rewindThread' | 'forkThread'> = {
  async rewindThread(call) {
    const { services, workspace, params, body } = call;
    const submitter = submitterOf(call, params.thread);
    const { thread, replayed } = await rewind(submitter, await findThread(workspace, params.thread), body);
    return { headers: replayed ? REPLAYED : {}, json: viewThread(thread, services.settings) };
  },

  async forkThread(call) {
    const { services, baseUrl, workspace, params, body } = call;
    const submitter = submitterOf(call, params.thread);
    const until = services.now() + FORK_WAIT_MS;
    const made = await fork(submitter, await findThread(workspace, params.thread), body);
    const thread = await waitForCopy(workspace, made.thread, () => services.now() < until);
    return {
      status: thread.copyFrom ? 202 : 201,
      headers: { Location: threadUrl(baseUrl, workspace.thread(thread)), ...(made.replayed && REPLAYED) },
      json: viewThread(thread, services.settings),
    };
  },
};
