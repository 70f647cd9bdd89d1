import { onTestFinished } from 'vitest';
import { callModel } from '../../../functions/worker/models/call.ts';
import { createModels } from '../../../functions/worker/models/providers.ts';
import { parseJson } from '../../../shared/contract/json.ts';
import { readSettings } from '../../../shared/runtime/settings.ts';
import { type ProviderOptions, startProvider } from '../../support/providers/index.ts';
import { startToolServer } from '../../support/tool-server.ts';

export const APIS = ['anthropic', 'bedrock', 'chat', 'responses'] as const;
export const LOOK = { name: 'look', description: 'Looks.', inputSchema: {} };
export const PNG = { type: 'file', name: 'a.png', mediaType: 'image/png', size: 12, blob: '89504e470d0a1a0a00000000' };
export const PDF = { type: 'file', name: 'a.pdf', mediaType: 'application/pdf', size: 5, blob: '255044462d' };

export const user = (text = 'hi', ...files) => ({ role: 'user', content: [{ type: 'text', text }, ...files] });

/** The history after a reply: its parts, and a result for each of its calls. */
export function historyAfter({ parts }) {
  const content = parts.map((part) => (part.type === 'call' ? { ...part, input: parseJson(part.input) } : part));
  const results = content.flatMap(({ type, id, name }) =>
    type === 'call' ? { type: 'result', id, name, text: 'seen', isError: false } : [],
  );
  return [
    user(),
    { role: 'assistant', content },
    results.length > 0 ? { role: 'tool', content: results } : user('and?'),
  ];
}

export const textIn = ({ parts }, kind = 'text') => parts.map(({ type, text }) => (type === kind ? text : '')).join('');

export function settingsOf(env) {
  const stores = {
    SUBTHREAD_TABLE: 't',
    SUBTHREAD_BUCKET: 'b',
    SUBTHREAD_QUEUE_URL: 'http://127.0.0.1/q',
    AWS_REGION: 'us-east-1',
  };
  return readSettings({
    ...stores,
    SUBTHREAD_ADMIN_KEY: 'k'.repeat(40),
    SUBTHREAD_ENCRYPTION_KEY: 'e'.repeat(40),
    ...env,
  });
}

/** `callModel` on a worker that has learnt nothing yet. */
export function callerOf(env, model) {
  const models = createModels({ settings: settingsOf(env), secrets: { read: async ({ value }) => value } });
  return (request = {}) =>
    callModel(models, {
      model,
      system: '',
      tools: [],
      messages: [user()],
      maxOutputTokens: 4_000,
      cache: false,
      signal: new AbortController().signal,
      readFile: async ({ blob }) => Buffer.from(blob, 'hex'),
      ...request,
    });
}

export async function standIn(api: (typeof APIS)[number], id?: string, options: ProviderOptions = {}) {
  const isOpenAI = api === 'chat' || api === 'responses';
  const name = isOpenAI ? 'openai' : api;
  const provider = await startProvider(name, { ...options, api: isOpenAI ? api : undefined });
  onTestFinished(provider.close);
  return {
    provider,
    ask: callerOf(provider.env, id ? `${name}/${id}` : provider.model),
    refused: () => provider.refusals.map(({ reason }) => reason.split(':')[0]),
  };
}

export const say = (delta, finish_reason = 'stop') => ({ chunks: [{ choices: [{ delta, finish_reason }] }] });
export const refuse = (status, body) => ({
  status,
  body: typeof body === 'string' ? { error: { message: body } } : body,
});

/** A server that sends exactly what the test gives it: `chunks` as events, or `body`. A string is sent as it is. */
export async function rawServer(reply, env = {}) {
  const servers = await startToolServer();
  onTestFinished(() => servers.close());
  const json = (value) => (typeof value === 'string' ? value : JSON.stringify(value));
  const { url, calls } = servers.serve(({ body, response }) => {
    const { status = 200, chunks, body: whole, headers } = reply(body);
    response.writeHead(status, { 'content-type': chunks ? 'text/event-stream' : 'application/json', ...headers });
    response.end(chunks?.map((chunk) => `data: ${json(chunk)}\n\n`).join('') ?? json(whole));
  });
  // The path that the client adds falls into the fragment, which is not sent.
  return { calls, ask: callerOf({ OPENAI_BASE_URL: `${url}#`, ANTHROPIC_BASE_URL: `${url}#`, ...env }, 'openai/any') };
}
