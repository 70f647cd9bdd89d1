import { createServer } from 'node:http';
import { Validator } from '@seriousme/openapi-schema-validator';
import * as fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { listen } from '../../../infra/local/loopback.ts';
import { checkAnswer, operations } from '../../support/openapi.ts';
import { POLL, startService } from '../api/service.ts';
import { anyRequest, plainRequest } from './requests.ts';

/** For each operation. Raise it for a longer search. */
const REQUESTS = Number(process.env.FUZZ_REQUESTS ?? 20);

const { stack, api } = await startService({ stage: 'prod' });
const endpoint = await listen(
  createServer(({ url }, response) =>
    response.writeHead(url === '/down' ? 503 : 200, { 'Content-Type': 'application/json' }).end('{"output":"ok"}'),
  ),
  { port: 0 },
);
afterAll(() => endpoint.close());

test('the document needs no key, passes a standard validator, and names the URL that it was asked at', async () => {
  const { body } = await stack.call('GET', '/v1/openapi.json', undefined, { key: null });
  expect(body.servers).toEqual([{ url: stack.url }]);
  expect(await new Validator().validate(body)).toEqual({ valid: true });
  expect(JSON.stringify(body)).not.toContain('\\p{');
});

test('the document promises a Location only where one is sent, and says what it leads to', () => {
  const location = (id: string) => {
    const { responses } = operations.find(({ operationId }) => operationId === id);
    return /run|thread/.exec(Object.values(responses)[0].headers?.Location?.description)?.[0];
  };
  expect(['sendMessage', 'createChatCompletion'].map(location)).toEqual(['run', 'run']);
  expect(['createThread', 'forkThread'].map(location)).toEqual(['thread', 'thread']);
  expect(['createKey', 'createUpload', 'rewindThread'].filter(location)).toEqual([]);
});

test('an answer that the document does not allow fails the test that got it', async () => {
  const answer = await api.call('GET', '/me');
  const checking = (change: object) => () => checkAnswer('GET', '/v1/me', { ...answer, ...change });
  expect(checking({})).not.toThrow();
  expect(checking({ status: 201 })).toThrow('is not in the OpenAPI document');
  expect(checking({ text: JSON.stringify({ ...answer.body, root: 'yes' }) })).toThrow('must be boolean');
  expect(checking({ text: JSON.stringify({ ...answer.body, hash: 'x' }) })).toThrow('additional properties');
});

/** Makes things for requests to name, with a thread and a spare workspace called `name`. */
async function furnish(name: string) {
  await api.hire({ tools: [{ type: 'deliverables' }] });
  for (const id of ['steady', 'spare']) await api.ok('PUT', `/agents/${id}`, {});
  await api.ok('PUT', '/webhooks/app', { url: endpoint.url });
  await api.ok('PUT', '/webhooks/down', { url: `${endpoint.url}/down`, agents: ['helper'] });
  const files = [{ name: 'a.md', mediaType: 'text/plain', data: '' }];
  const run = await api.delegate(name, '/call write_deliverable {"name":"a.md","content":"a"}', { files });
  await api.ok('PUT', '/agents/asker', { tools: [{ type: 'client', name: 'ask', description: 'd', inputSchema: {} }] });
  const paused = await api.ok('POST', `/threads/${name}/messages?wait=25&until=pending`, {
    agent: 'asker',
    prompt: '/call ask',
  });
  const failed = async () => (await api.ok('GET', '/webhooks/down/deliveries')).items.map(({ id }) => id);
  await expect.poll(failed, POLL).not.toEqual([]);
  const { minted } = await api.as(['read'], name);
  const cursors = ['runs', 'timeline', 'agents', 'threads', 'sessions', 'keys', 'attachments', 'deliverables'].flatMap(
    (list) => ['1', '~'.repeat(1024)].map((place) => Buffer.from(`${list}:desc:${place}`).toString('base64url')),
  );
  const rpc = (method: string, params: object) => ({ jsonrpc: '2.0', id: 1, method, params });
  return {
    ...{ agent: ['boss', 'helper', 'spare'], parent: ['boss'], target: ['helper'], attachment: ['shared', 'isolated'] },
    ...{
      thread: [name],
      'X-Thread-Id': [name],
      run: [run.id],
      paused: [paused.id],
      before: [(await api.delegate('quiet', 'Hi.')).id],
      session: [run.session.id],
      name: ['a.md'],
    },
    ...{ version: ['1'], owner: ['ann'], webhook: ['app', 'down'], delivery: await failed() },
    ...{ key: [minted.id], workspace: [name], model: ['steady', 'offline/echo'], cursor: cursors },
    ...{ url: [endpoint.url], mediaType: ['text/plain', 'image/png'], data: ['AAAA'], 'Last-Event-ID': ['100'] },
    ...{
      prompt: ['Hi.'],
      size: [3],
      callId: [paused.pending[0].callId],
      output: ['Blue.'],
      description: ['d'],
      inputSchema: [{}],
    },
    messages: [
      [{ role: 'user', content: 'Hi.' }],
      ['system', 'user', 'assistant', 'user'].map((role) => ({ role, content: [{ type: 'text', text: 'Hi.' }] })),
      [{ role: 'user', content: [{ type: 'file', file: { filename: 'a', file_data: 'data:a/b;base64,AA==' } }] }],
    ],
    callMcp: [
      rpc('initialize', { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'a', version: '1' } }),
      rpc('tools/list', { _meta: { 'io.modelcontextprotocol/protocolVersion': '2026-07-28' } }),
      rpc('tools/call', { name: 'shared', arguments: { prompt: 'Hi.' }, _meta: { thread: name, progressToken: 1 } }),
      rpc('tools/call', { name: 'get_result', arguments: { handle: `${run.id}@${name}` } }),
    ],
  };
}

/** What takes things away comes last, and the innermost first, so that the rest have something to work on. */
const takesAway = ({ method, operationId }) => method === 'DELETE' || operationId === 'putThread';
const inOrder = [...operations.filter((one) => !takesAway(one)), ...operations.filter(takesAway).reverse()];

test('the least that the document asks for is enough for every operation', async () => {
  const known = await furnish('first');
  for (const operation of inOrder) {
    const own = {
      answerCall: { run: known.paused },
      resendDelivery: { webhook: ['down'] },
      rewindThread: { thread: ['quiet'] },
      forkThread: { thread: ['quiet'] },
    }[operation.operationId];
    const { path, body } = plainRequest(operation, { ...known, ...own });
    const { status, text } = await stack.call(operation.method, path, body);
    expect(Object.keys(operation.responses), `${operation.operationId}: ${text}`).toContain(String(status));
  }
});

test('generated requests, valid and broken, never get a 5xx', { timeout: 60_000 + REQUESTS * 4_000 }, async () => {
  const known = await furnish('second');
  const statuses = [];
  for (const operation of inOrder) {
    const numRuns = operation.parameters?.length || operation.requestBody ? REQUESTS : 1;
    for (const { path, headers, body } of await fc.sample(anyRequest(operation, known), { numRuns })) {
      const { status, text } = await stack.call(operation.method, path, body, { headers });
      const what = `${operation.method} ${path} ${JSON.stringify(headers)} ${body}`;
      expect.soft(status, what).toBeLessThan(500);
      // A stream that has begun can tell of a fault only in its body.
      expect.soft(text, what).not.toContain('The log has it as');
      statuses.push(status);
    }
  }
  expect(statuses.filter((status) => status < 300).length).toBeGreaterThan(statuses.length / 5);
  expect(statuses.filter((status) => status === 400).length).toBeGreaterThan(statuses.length / 10);
});
