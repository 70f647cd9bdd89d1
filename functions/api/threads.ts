import { Problem } from '../../shared/contract/problem.ts';
import type { Call, Handlers } from '../../shared/http/call.ts';
import { page } from '../../shared/http/page.ts';
import { idempotencyKeyOf } from '../../shared/http/submitter.ts';
import { sweepOwner } from '../../shared/runs/erase-owner.ts';
import { findThread } from '../../shared/runs/find.ts';
import { digest } from '../../shared/session/key.ts';
import { threadUrl } from '../../shared/views/run.ts';
import { viewThread } from '../../shared/views/thread.ts';

/** Erasing an owner deletes this many threads and keys before it answers. The janitor deletes the rest. */
const DELETED_AT_ONCE = 100;

/** A shorter retention erases a thread as surely as deleting it, so it takes the same scope. */
async function checkRetention({ services, caller, workspace, params, body }: Call<'putThread'>): Promise<void> {
  if (body.retentionDays === undefined || caller.scopes.includes('admin')) return;
  const thread = await workspace.threads.get(params.thread);
  if (thread && caller.owner !== undefined && body.retentionDays !== (thread.retentionDays ?? null))
    throw new Problem('forbidden', 'retentionDays: an owner key may not change it; leave it out.');
  const inForce = (days?: number | null): number => days ?? services.settings.retentionDays ?? Number.POSITIVE_INFINITY;
  if (!thread || inForce(body.retentionDays) >= inForce(thread.retentionDays)) return;
  throw new Problem(
    'forbidden',
    'retentionDays: shortening it needs the "admin" scope, as deleting does; use such a key, or set it when you create the thread.',
  );
}

export const threads: Handlers<
  'listThreads' | 'createThread' | 'getThread' | 'putThread' | 'deleteThread' | 'deleteOwner'
> = {
  async listThreads({ services, workspace, query }) {
    const { agent } = query;
    const json = await page(query, {
      name: 'threads',
      order: 'desc',
      list: (from) => workspace.threads.list(from, query.owner),
      keep: agent === undefined ? undefined : (thread) => thread.agents.includes(agent),
      view: (thread) => viewThread(thread, services.settings),
    });
    return { json };
  },

  async createThread(call) {
    const { services, baseUrl, caller, workspace, body } = call;
    // The id follows from the idempotency key, so a retry finds the thread with nothing more stored.
    const key = idempotencyKeyOf(call) ?? services.randomId() + services.randomId();
    const id = `thr_${digest(workspace.id, caller.owner, key, body)}`;
    const { thread, created } = await workspace.threads.create(id, body);
    const headers = {
      Location: threadUrl(baseUrl, workspace.thread(thread)),
      ...(!created && { 'Idempotent-Replayed': 'true' }),
    };
    return { headers, json: viewThread(thread, services.settings) };
  },

  async getThread({ services, workspace, params }) {
    return { json: viewThread(await findThread(workspace, params.thread), services.settings) };
  },

  async putThread(call) {
    await checkRetention(call);
    const { services, caller, workspace, params, body } = call;
    const { title, metadata, owner } = body;
    const retentionDays = caller.owner === undefined ? body.retentionDays : undefined;
    const defaultDays = services.settings.retentionDays;
    const { thread, created } = await workspace.threads.use(
      params.thread,
      { title, metadata, owner, retentionDays },
      { defaultDays },
    );
    return { status: created ? 201 : 200, json: viewThread(thread, services.settings) };
  },

  async deleteThread({ workspace, params }) {
    await workspace.threads.markGone(await findThread(workspace, params.thread));
    return {};
  },

  async deleteOwner({ workspace, params }) {
    const erasure = await workspace.owners.markGone(params.owner);
    let deleted = 0;
    for await (const _ of sweepOwner(workspace, erasure, { last: false })) if (++deleted === DELETED_AT_ONCE) break;
    return {};
  },
};
