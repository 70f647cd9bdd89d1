import { Problem } from '../../shared/contract/problem.ts';
import type { Call, Handlers } from '../../shared/http/call.ts';
import { page } from '../../shared/http/page.ts';
import { findThread } from '../../shared/runs/find.ts';
import { viewThread } from '../../shared/views/thread.ts';

/** A shorter retention erases a thread as surely as deleting it, so it takes the same scope. */
async function checkRetention({ services, caller, workspace, params, body }: Call<'putThread'>): Promise<void> {
  if (body.retentionDays === undefined || caller.scopes.includes('admin')) return;
  const thread = await workspace.threads.get(params.thread);
  const inForce = (days?: number | null): number => days ?? services.settings.retentionDays ?? Number.POSITIVE_INFINITY;
  if (!thread || inForce(body.retentionDays) >= inForce(thread.retentionDays)) return;
  throw new Problem(
    'forbidden',
    'retentionDays: shortening it needs the "admin" scope, as deleting does; use such a key, or set it when you create the thread.',
  );
}

export const threads: Handlers<'listThreads' | 'getThread' | 'putThread' | 'deleteThread'> = {
  async listThreads({ services, workspace, query }) {
    const { agent } = query;
    const json = await page(query, {
      name: 'threads',
      order: 'desc',
      list: (from) => workspace.threads.list(from),
      keep: agent === undefined ? undefined : (thread) => thread.agents.includes(agent),
      view: (thread) => viewThread(thread, services.settings),
    });
    return { json };
  },

  async getThread({ services, workspace, params }) {
    return { json: viewThread(await findThread(workspace, params.thread), services.settings) };
  },

  async putThread(call) {
    await checkRetention(call);
    const { services, workspace, params, body } = call;
    const { title, metadata, retentionDays } = body;
    const defaultDays = services.settings.retentionDays;
    const { thread, created } = await workspace.threads.use(
      params.thread,
      { title, metadata, retentionDays },
      { defaultDays },
    );
    return { status: created ? 201 : 200, json: viewThread(thread, services.settings) };
  },

  async deleteThread({ workspace, params }) {
    await workspace.threads.markGone(await findThread(workspace, params.thread));
    return {};
  },
};
