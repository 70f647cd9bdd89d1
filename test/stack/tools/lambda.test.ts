import { join } from 'node:path';
import { expect, test } from 'vitest';
import { once } from '../../../shared/runtime/once.ts';
import { readSettings } from '../../../shared/runtime/settings.ts';
import { startTestStack } from '../../support/stack.ts';
import { apiOf, scan } from '../api/service.ts';
import { call, startWorld } from '../worker/world.ts';

const MODULE = join(import.meta.dirname, 'order-function.mjs');

/** While it is set, Lambda's answer is this error. */
let refusal: string | undefined;
let invocations = 0;

const world = await startWorld({
  env: {
    SUBTHREAD_TOOL_FUNCTIONS: `orders=${MODULE},private=${MODULE}`,
    SUBTHREAD_TOOL_FUNCTION_WORKSPACES: 'orders=*',
  },
  overrides: (clients) => ({
    clients: {
      ...clients,
      lambda: once(async () => {
        const client = await clients.lambda();
        const handler = client.config.requestHandler;
        const handle = handler.handle.bind(handler);
        handler.handle = async (...request) => {
          invocations++;
          if (!refusal) return handle(...request);
          const body = Buffer.from('{"message":"arn:aws:iam::111122223333:role/worker"}');
          return { response: { statusCode: 429, headers: { 'x-amzn-errortype': refusal }, body } };
        };
        return client;
      }),
    },
  }),
});
const { model, stack } = world;

const orders = {
  type: 'lambda',
  name: 'orders',
  description: 'Finds orders.',
  inputSchema: { type: 'object', properties: { action: { type: 'string' } }, required: ['action'] },
  function: 'orders',
};

/** Has the helper call the tool with each action in turn, and returns what the model read. */
async function use(api, actions: unknown[], more = {}) {
  model.reply = () => (actions.length > 0 ? { calls: [call('orders', { action: actions.shift() })] } : 'done');
  const run = await api.delegate('t', 'Go.', more);
  expect(run.status).toBe('completed');
  return { run, results: model.requests.splice(0).flatMap(({ results }) => results) };
}

test('a function gets the input and who is calling, and its result goes to the model', async () => {
  const api = await world.hire({ tools: [orders] });
  const { run, results } = await use(api, ['echo', 'text', 'nothing']);
  expect(JSON.parse(results[0].text)).toEqual({
    input: { action: 'echo' },
    idempotencyKey: expect.stringMatching(/^.{16,}$/),
    workspace: api.minted.workspace,
    thread: 't',
    run: run.id,
    owner: null,
  });
  expect(results.slice(1).map(({ text }) => text)).toEqual(['Order "7" has shipped.', 'null']);
  expect((await api.ok('GET', '/agents/helper')).tools).toEqual([orders]);
  const { items } = await scan(stack);
  const agents = items.filter(({ pk }) => pk === `agents#${api.minted.workspace}`);
  expect(Object.fromEntries(agents.map(({ sk, v }) => [sk, v]))).toEqual({ boss: 1, helper: 2 });
});

test('an error, a crash, a result that is too large and a timeout are results, and the function works after them', async () => {
  const api = await world.hire({ tools: [orders], limits: { toolTimeoutSeconds: 3 } });
  const { results } = await use(api, ['throw', 'exit', 'huge', 'hang', 'text']);
  expect(results).toMatchObject([
    { isError: true, text: 'The function failed. RangeError: No such order for undefined.' },
    { isError: true, text: expect.stringContaining('exited with status 3') },
    { isError: true, text: expect.stringContaining('ResponseSizeTooLarge') },
    { isError: true, text: expect.stringContaining('no answer within 3 s') },
    { isError: false },
  ]);
});

test.each([
  ['TooManyRequestsException', /throttled/],
  ['AccessDeniedException', /not allowed to invoke/],
  ['ServiceException', /\(ServiceException\)/],
])("Lambda's %s is a result that names no ARN, and is not retried", async (type, words) => {
  const api = await world.hire({ tools: [orders] });
  [refusal, invocations] = [type, 0];
  const { results } = await use(api, ['text']).finally(() => {
    refusal = undefined;
  });
  expect(results).toMatchObject([{ isError: true, text: expect.stringMatching(words) }]);
  expect([results[0].text.includes('arn:'), invocations]).toEqual([false, 1]);
});

test('input that does not fit the schema invokes nothing', async () => {
  invocations = 0;
  const { results } = await use(await world.hire({ tools: [orders] }), [{ not: 'text' }]);
  expect([results[0].isError, invocations]).toEqual([true, 0]);
});

test("a workspace can name only its own functions, and is not told of another's", async () => {
  const api = await world.hire();
  const put = async (tool, caller = api) =>
    (await caller.call('PUT', '/agents/a', { tools: [{ ...orders, ...tool }] })).body;
  const { detail } = await put({ function: 'private' });
  expect(detail).toMatch(/^tools\[0\]\.function: this workspace has no function "private"; use orders, or/);
  expect((await put({ function: 'constructor' })).detail).toBe(detail.replace('private', 'constructor'));
  expect((await put({ function: 'arn:aws:lambda:us-east-1:111122223333:function:f' })).detail).toMatch(/not an ARN/);
  expect((await api.ok('GET', '/providers')).toolFunctions).toEqual(['orders']);
  expect((await put({ function: 'private' }, apiOf(stack))).tools).toHaveLength(1);
});

test('its name is taken for HTTP tools and attachments', async () => {
  const api = await world.hire();
  const http = { ...orders, type: 'http', function: undefined, url: 'https://a.example' };
  expect(await api.outcome('PUT', '/agents/a', { tools: [orders, http] })).toBe('400 invalid_request');
  expect(await api.outcome('PUT', '/agents/boss', { tools: [{ ...orders, name: 'shared' }] })).toMatch(
    /tool_name_taken/,
  );
});

test('a function that the operator has withdrawn from the workspace is not invoked', async () => {
  const api = await world.hire({ tools: [orders] });
  const [listed] = stack.settings.toolFunctions;
  [listed.workspaces, invocations] = [['default'], 0];
  const { results } = await use(api, ['text']).finally(() => {
    listed.workspaces = ['*'];
  });
  expect([results[0].text, invocations]).toEqual([expect.stringContaining('has no function "orders"'), 0]);
});

test.each([
  ['orders', /write entries such as orders=/],
  ['a.b=./x.mjs', /use a name of/],
  ['a=./x.mjs,a=./y.mjs', /names a function twice/],
  ['orders=./missing.mjs', /"orders" cannot be loaded \(Cannot find module/],
  [`orders=${join(import.meta.dirname, '../../../infra/local/start-error.ts')}`, /exports no function "handler"/],
])('SUBTHREAD_TOOL_FUNCTIONS=%s stops the start, with its cause', async (value, cause) => {
  await expect(startTestStack({ env: { SUBTHREAD_TOOL_FUNCTIONS: value } })).rejects.toThrow(cause);
});

test('a path may hold spaces', () => {
  const required = { SUBTHREAD_TABLE: 't', SUBTHREAD_BUCKET: 'b', SUBTHREAD_QUEUE_URL: 'q' };
  const { toolFunctions } = readSettings({
    ...required,
    SUBTHREAD_TOOL_FUNCTIONS: 'a=./my tools/a.mjs, b=b.mjs c=c.mjs',
  });
  expect(toolFunctions.map(({ target }) => target)).toEqual(['./my tools/a.mjs', 'b.mjs', 'c.mjs']);
});
