import * as z from 'zod';
import { ChatCompletion, ChatInput, ChatModel, ChatModels } from './chat.ts';
import { JsonObject, ThreadId } from './common.ts';
import type { Route } from './route.ts';

const openAi = { via: 'stream', dialect: 'openai', statuses: [200] } as const;
const models = { ...openAi, method: 'GET', access: ['read', 'run', 'configure'] } as const;
const mcp = { via: 'stream', dialect: 'mcp', path: '/v1/agents/{agent}/mcp' } as const;
// Clients probe for these, and take any status but 405 for a fault.
const notMcp = { ...mcp, access: 'public', statuses: [405] } as const;

/** People type this URL, and a query reads "+" as a space. A thread's id may hold the first but never the second. */
const QueryThreadId = z.preprocess((id) => String(id).replaceAll(' ', '+'), ThreadId);

/** The routes that speak another's protocol. */
export const DOOR_ROUTES = {
  createChatCompletion: {
    ...openAi,
    method: 'POST',
    path: '/openai/v1/chat/completions',
    access: ['run'],
    summary: 'Talk to an agent as to an OpenAI model',
    headers: ['X-Thread-Id', 'Idempotency-Key', 'traceparent'],
    body: ChatInput,
    answer: ChatCompletion,
    mayStream: true,
  },
  listModels: { ...models, path: '/openai/v1/models', summary: 'List agents as OpenAI models', answer: ChatModels },
  getModel: {
    ...models,
    path: '/openai/v1/models/{model}',
    summary: 'Get an agent as an OpenAI model',
    answer: ChatModel,
  },

  callMcp: {
    ...mcp,
    method: 'POST',
    access: ['run'],
    summary: "Use an agent's attachments as MCP tools",
    headers: ['X-Thread-Id', 'traceparent'],
    query: z.strictObject({
      thread: QueryThreadId.optional(),
      // The official clients give up on a call after 60 s.
      wait: z.coerce
        .number()
        .min(0)
        .default(50)
        .meta({ description: 'Seconds that a call waits for its run before it returns a handle for `get_result`.' }),
    }),
    body: JsonObject,
    statuses: [200, 202],
    answer: JsonObject,
    mayStream: true,
  },
  listenMcp: { ...notMcp, method: 'GET', summary: 'Learn that MCP has no standing stream' },
  closeMcp: { ...notMcp, method: 'DELETE', summary: 'Learn that MCP has no transport session to end' },
} as const satisfies Record<string, Route>;
