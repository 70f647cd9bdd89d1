import { Problem } from '../../shared/contract/problem.ts';
import { EVENT_TYPES, WEBHOOK_LIMITS, type Webhook } from '../../shared/contract/webhooks.ts';
import type { Handlers, KeyedCall } from '../../shared/http/call.ts';
import { page } from '../../shared/http/page.ts';
import { mintSecret, sealSecret, unexpired } from '../../shared/runtime/signing.ts';
import { all } from '../../shared/store/listing.ts';
import type { Sealed } from '../../shared/store/records.ts';
import type { StoredWebhook } from '../../shared/store/webhooks.ts';
import type { WorkspaceStore } from '../../shared/store/workspace-store.ts';
import { timestamp } from '../../shared/views/timeline.ts';
import { checkPreconditions, untilWritten, withETag } from './versioned.ts';

/** A DELETE erases this many deliveries itself, a batch at a time. Any others are erased as they come due. */
const ERASED = { atOnce: 25, most: 2_000 };

function viewWebhook(webhook: StoredWebhook, secret?: string): Webhook {
  const { id, url, events, agents = null, version, createdAt, updatedAt } = webhook;
  const times = { createdAt: timestamp(createdAt), updatedAt: timestamp(updatedAt) };
  return { id, url, events, agents, secret, etag: `"${version}"`, ...times };
}

export async function findWebhook(workspace: WorkspaceStore, id: string): Promise<StoredWebhook> {
  const webhook = await workspace.webhooks.get(id);
  if (webhook) return webhook;
  throw new Problem('webhook_not_found', `webhook: there is no webhook "${id}"; GET /v1/webhooks lists them.`);
}

async function newSecret(
  { services, workspace }: KeyedCall,
  inner: string,
): Promise<{ shown: string; sealed: Sealed }> {
  const shown = mintSecret(services);
  return { shown, sealed: await sealSecret(services, { workspace: workspace.id, inner }, shown) };
}

async function checkRoom(workspace: WorkspaceStore): Promise<void> {
  if ((await all(workspace.webhooks.list())).length < WEBHOOK_LIMITS.perWorkspace) return;
  throw new Problem(
    'too_many_webhooks',
    `webhook: the workspace has ${WEBHOOK_LIMITS.perWorkspace} webhooks, the most it may; delete one.`,
  );
}

async function eraseDeliveries({ deliveries }: WorkspaceStore, webhook: StoredWebhook): Promise<void> {
  let count = 0;
  const batch = [];
  for await (const { value } of deliveries.failed(webhook)) {
    batch.push(value);
    if (++count === ERASED.most) break;
    if (batch.length === ERASED.atOnce) await Promise.all(batch.splice(0).map((one) => deliveries.delete(one)));
  }
  await Promise.all(batch.map((one) => deliveries.delete(one)));
}

export const webhooks: Handlers<'listWebhooks' | 'getWebhook' | 'putWebhook' | 'rotateWebhook' | 'deleteWebhook'> = {
  async listWebhooks({ workspace, query }) {
    const json = await page(query, {
      name: 'webhooks',
      list: (from) => workspace.webhooks.list(from),
      view: (webhook) => viewWebhook(webhook),
    });
    return { json };
  },

  async getWebhook({ workspace, params }) {
    return withETag(viewWebhook(await findWebhook(workspace, params.webhook)));
  },

  putWebhook(call) {
    const { services, workspace, params, body, baseUrl } = call;
    const events = [...new Set(body.events ?? EVENT_TYPES)];
    const agents = body.agents ? [...new Set(body.agents)] : undefined;
    return untilWritten(async () => {
      const before = await workspace.webhooks.get(params.webhook);
      checkPreconditions(call, before);
      if (!before) await checkRoom(workspace);
      const inner = before?.inner ?? services.randomId();
      const secret = before ? undefined : await newSecret(call, inner);
      const secrets = secret ? [secret.sealed] : unexpired(before?.secrets ?? [], services.now());
      const stored = { inner, url: body.url, events, agents, secrets, baseUrl };
      const written = await workspace.webhooks.replace(params.webhook, stored, before);
      return written && withETag(viewWebhook(written, secret?.shown), { created: !before });
    });
  },

  rotateWebhook(call) {
    const { services, workspace, params, body } = call;
    return untilWritten(async () => {
      const before = await findWebhook(workspace, params.webhook);
      checkPreconditions(call, before);
      const now = services.now();
      const end = now + body.overlapSeconds * 1000;
      // Every earlier secret stays: the answer to the last rotation may have been lost, and its secret never used.
      const earlier = before.secrets.map((secret) => ({
        ...secret,
        expiresAt: Math.min(secret.expiresAt ?? end, end),
      }));
      const { shown, sealed } = await newSecret(call, before.inner);
      const secrets = [sealed, ...unexpired(earlier, now)].slice(0, WEBHOOK_LIMITS.secrets);
      const written = await workspace.webhooks.replace(before.id, { ...before, secrets }, before);
      return written && withETag(viewWebhook(written, shown));
    });
  },

  async deleteWebhook(call) {
    const { workspace, params } = call;
    const deleted = await untilWritten(async () => {
      const before = await findWebhook(workspace, params.webhook);
      checkPreconditions(call, before);
      return (await workspace.webhooks.delete(before)) ? before : undefined;
    });
    await eraseDeliveries(workspace, deleted);
    return {};
  },
};
