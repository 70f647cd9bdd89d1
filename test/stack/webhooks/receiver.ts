import { Webhook } from 'standardwebhooks';
import { expect } from 'vitest';
import type { TestStack } from '../../support/stack.ts';
import { startToolServer, type ToolCall, type ToolHandler } from '../../support/tool-server.ts';
import { apiOf, POLL } from '../api/service.ts';

/** It serves every file that imports this one, until the test process ends. */
export const server = await startToolServer();

export const idOf = ({ headers }: ToolCall) => headers['webhook-id'];

/** The event, if the Standard Webhooks library accepts its signature. It throws otherwise. */
export const verified = (secret: string, { raw, headers }: ToolCall) =>
  new Webhook(secret).verify(raw, headers as Record<string, string>);

export const answering =
  (status: number, headers = {}): ToolHandler =>
  ({ response }) =>
    void response.writeHead(status, headers).end();

/** A loopback receiver whose answer can be changed. */
export function receiver(answer: ToolHandler = () => 'ok') {
  const made = {
    answer,
    ...server.serve((call) => made.answer(call)),
    async heard(count = 1) {
      await expect.poll(() => made.calls.length, POLL).toBeGreaterThanOrEqual(count);
      return made.calls[count - 1];
    },
  };
  return made;
}

let count = 0;

/** A new workspace with the agents of `hire`, so that no test hears another's runs. */
export async function tenant(stack: TestStack, helper = {}) {
  const workspace = `tenant-${++count}`;
  const api = await apiOf(stack).as(['read', 'run', 'configure', 'admin'], workspace);
  await api.hire(helper);
  return {
    ...api,
    workspace,
    async hook(id: string, answer?: ToolHandler, more = {}) {
      const made = receiver(answer);
      const { secret } = await api.ok('PUT', `/webhooks/${id}`, { url: made.url, ...more });
      return Object.assign(made, { secret });
    },
    async failed(id: string, length = 1) {
      const list = async () => (await api.ok('GET', `/webhooks/${id}/deliveries`)).items;
      await expect.poll(list, POLL).toHaveLength(length);
      return list();
    },
  };
}
