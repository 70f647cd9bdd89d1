import { PageQuery, pageOf } from './common.ts';
import type { Route } from './route.ts';
import { Delivery, RotationInput, Webhook, WebhookInput } from './webhooks.ts';

const WEBHOOK = '/v1/webhooks/{webhook}';

const admin = { via: 'api', access: ['admin'] } as const;
const get = { ...admin, method: 'GET', statuses: [200] } as const;
const change = { ...admin, headers: ['If-Match', 'If-None-Match'] } as const;

export const WEBHOOK_ROUTES = {
  listWebhooks: { ...get, path: '/v1/webhooks', summary: 'List webhooks', query: PageQuery, answer: pageOf(Webhook) },
  getWebhook: { ...get, path: WEBHOOK, summary: 'Get a webhook', answer: Webhook },
  putWebhook: {
    ...change,
    method: 'PUT',
    path: WEBHOOK,
    summary: 'Create or replace a webhook',
    description: 'Only the 201 has the `secret`. The URL is sent a `WebhookEvent`, signed as Standard Webhooks says.',
    body: WebhookInput,
    statuses: [200, 201],
    answer: Webhook,
  },
  deleteWebhook: {
    ...change,
    method: 'DELETE',
    path: WEBHOOK,
    summary: 'Delete a webhook and its deliveries',
    statuses: [204],
  },
  rotateWebhook: {
    ...change,
    method: 'POST',
    path: `${WEBHOOK}/rotate`,
    summary: 'Give a webhook a new secret',
    body: RotationInput,
    statuses: [200],
    answer: Webhook,
  },
  listDeliveries: {
    ...get,
    path: `${WEBHOOK}/deliveries`,
    summary: 'List the deliveries that have failed, newest first',
    query: PageQuery,
    answer: pageOf(Delivery),
  },
  resendDelivery: {
    ...admin,
    method: 'POST',
    path: `${WEBHOOK}/deliveries/{delivery}/resend`,
    summary: 'Send a failed delivery again now, with a new day of retries',
    statuses: [202],
    answer: Delivery,
  },
} as const satisfies Record<string, Route>;
