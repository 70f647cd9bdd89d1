import type { Delivery, Webhook, WebhookInput } from '../../shared/client/index.ts';
import { type Action, runAction } from './actions.ts';
import { CONNECTION_USAGE } from './connect.ts';
import { required, wholeNumber } from './flags.ts';
import { count, describeSecret } from './text.ts';

export const usage = `Usage: subthread webhooks [ACTION] [options]

Manages the workspace's webhooks. It needs the "admin" scope.

  list                   List them (the default)
  put ID URL             Create or replace one. A new one's secret is printed once.
  rotate ID              Print a new secret
  delete ID              Delete one and its deliveries
  deliveries ID          List its failed deliveries
  resend ID [DELIVERY]   Send that one again, or all that have failed

  --event <type>    With put: only run.ended, or only run.pending
  --agent <id>      With put: only this agent's runs; repeat it for more
  --overlap <s>     With rotate: how long earlier secrets go on signing (default: 86400)
${CONNECTION_USAGE}`;

const FLAGS = {
  event: { type: 'string', multiple: true },
  agent: { type: 'string', multiple: true },
  overlap: { type: 'string' },
} as const;

function describe({ id, url, events, agents, secret }: Webhook): string[] {
  const line = `${id}  ${url}  ${events.join(', ')}${agents ? ` of ${agents.join(', ')}` : ''}`;
  return secret ? [line, describeSecret(secret)] : [line];
}

function describeDelivery({ id, status, type, thread, run, attempts, error }: Delivery): string {
  return `${id}  ${status}  ${type}  ${thread}/${run}  ${count(attempts, 'attempt')}: ${error}`;
}

const ACTIONS: Record<string, Action<typeof FLAGS>> = {
  list: {
    words: 0,
    async act({ client }) {
      const json = await client.webhooks.list().all();
      return { json, lines: json.length > 0 ? json.flatMap(describe) : ['There are no webhooks.'] };
    },
  },
  put: {
    words: 2,
    flags: ['event', 'agent'],
    async act({ client, id, other, flags }) {
      const events = flags.event as WebhookInput['events'];
      const json = await client.webhooks.put(id, { url: required(other, 'URL'), events, agents: flags.agent });
      return { json, lines: describe(json) };
    },
  },
  rotate: {
    words: 1,
    flags: ['overlap'],
    async act({ client, id, flags: { overlap } }) {
      const json = await client.webhooks.rotate(id, { overlapSeconds: wholeNumber(overlap, '--overlap') });
      return { json, lines: describe(json) };
    },
  },
  delete: {
    words: 1,
    async act({ client, id }) {
      await client.webhooks.delete(id);
      return { json: { deleted: id }, lines: [`The webhook ${id} is deleted.`] };
    },
  },
  deliveries: {
    words: 1,
    async act({ client, id }) {
      const json = await client.webhooks.deliveries(id).all();
      return { json, lines: json.length > 0 ? json.map(describeDelivery) : ['No delivery has failed.'] };
    },
  },
  resend: {
    words: 2,
    async act({ client, id, other }) {
      const json: Delivery[] = other ? [await client.webhooks.resend(id, other)] : [];
      for await (const delivery of other ? [] : client.webhooks.deliveries(id)) {
        await client.webhooks.resend(id, delivery.id).then(
          (resent) => json.push(resent),
          // A retry has delivered it since it was listed.
          (error) => (error.code === 'delivery_not_found' ? undefined : Promise.reject(error)),
        );
      }
      return { json, lines: [`${count(json.length, 'event')} will be sent again.`] };
    },
  },
};

export function run(args: string[]): Promise<void> {
  return runAction(args, FLAGS, ACTIONS);
}
