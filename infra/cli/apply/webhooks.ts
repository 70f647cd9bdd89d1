import { isDeepStrictEqual } from 'node:util';
import type { SubthreadClient, Webhook, WebhookInput } from '../../../shared/client/index.ts';
import { EVENT_TYPES } from '../../../shared/contract/webhooks.ts';
import { change, type Step } from './plan.ts';

function webhookChanges({ url, events = [...EVENT_TYPES], agents }: WebhookInput, stored: Webhook): string[] {
  const sameSet = (a?: string[] | null, b?: string[] | null): boolean => isDeepStrictEqual(new Set(a), new Set(b));
  const same = {
    url: url === stored.url,
    events: sameSet(events, stored.events),
    agents: sameSet(agents, stored.agents),
  };
  return Object.entries(same).flatMap(([field, isSame]) => (isSame ? [] : field));
}

/** A file with no webhooks reads none, so it needs no `admin` scope. */
export async function planWebhooks(client: SubthreadClient, declared: Map<string, WebhookInput>): Promise<Step[]> {
  const stored = declared.size > 0 ? await client.webhooks.list({ limit: 100 }).all() : [];
  return [...declared].map(([id, input]) => {
    const before = stored.find((webhook) => webhook.id === id);
    const planned = change('webhook', id, before && webhookChanges(input, before));
    const write = async (): Promise<void> => {
      planned.secret = (await client.webhooks.put(id, input)).secret;
    };
    return { change: planned, path: ['webhooks', id], write };
  });
}
