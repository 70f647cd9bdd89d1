/** Plants secrets, has every kind of server quote them, and searches all that the service shows, sends and stores. */
import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { brotliDecompressSync } from 'node:zlib';
import { Logger } from '@aws-lambda-powertools/logger';
import * as fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { mcpServer } from '../worker/scripted-mcp.ts';
import { call, startWorld } from '../worker/world.ts';

/** Every log line, and every request that a function makes of the table, the bucket or the queue. */
const written: unknown[] = [];
const log = new Logger({ logLevel: 'DEBUG' });
for (const level of ['debug', 'info', 'warn', 'error'] as const) {
  vi.spyOn(log, level).mockImplementation((...line) => void written.push(line));
}
function record(client) {
  const middleware = (next) => (args) => {
    written.push(args.input);
    return next(args);
  };
  client.middlewareStack.add(middleware, { name: 'record', override: true });
  return client;
}

const world = await startWorld({
  env: {
    SUBTHREAD_TOOL_FUNCTIONS: `orders=${join(import.meta.dirname, 'order-function.mjs')}`,
    SUBTHREAD_TOOL_FUNCTION_WORKSPACES: 'orders=*',
  },
  overrides(clients) {
    for (const client of [clients.dynamodb, clients.sqs]) record(client);
    return { log, clients: { ...clients, s3: () => clients.s3().then(record) } };
  },
});
const { model, tools } = world;

/** All the text in a value: bytes are unpacked, errors opened, and base64 decoded beside itself. */
function textOf(value: unknown): string {
  if (value instanceof Uint8Array) {
    let bytes = Buffer.from(value);
    try {
      bytes = brotliDecompressSync(bytes);
    } catch {}
    return textOf(bytes.toString('latin1').replaceAll('\0', ''));
  }
  if (value instanceof Error) return textOf([value.stack, value.cause, { ...value }]);
  if (typeof value === 'object' && value !== null) return Object.entries(value).flat().map(textOf).join('\n');
  const decoded = (String(value).match(/[\w+/]{24,}/g) ?? []).map((run) =>
    Buffer.from(run, 'base64').toString('latin1'),
  );
  return [value, ...decoded].join('\n');
}

const ESCAPINGS = [
  (text: string) => text,
  (text: string) => JSON.stringify(text).replaceAll('/', '\\/'),
  (text: string) => `https://a.example/?key=${encodeURIComponent(text)}`,
  (text: string) => String(new URLSearchParams({ text })),
  (text: string) => text.replace(/[&<"]/g, (sign) => `&#${sign.charCodeAt(0)};`),
];

const scenario = fc.record({
  seed: fc.nat(),
  signs: fc.string({ unit: fc.constantFrom(...'"\\/+=&%<$ '), maxLength: 5 }),
  escaping: fc.nat(ESCAPINGS.length - 1),
  status: fc.constantFrom(200, 201, 401, 422),
  // Around the lengths at which errors and warnings are cut.
  padding: fc.oneof(
    fc.nat(3),
    fc.integer({ min: 140, max: 200 }),
    fc.integer({ min: 900, max: 1_000 }),
    fc.integer({ min: 1_930, max: 2_000 }),
  ),
  streams: fc.boolean(),
  endpointAnswers: fc.boolean(),
});

test('no planted secret is in any answer, stream, export, file, log line, model request or stored item', async () => {
  await fc.assert(
    fc.asyncProperty(scenario, async ({ seed, signs, escaping, status, padding, streams, endpointAnswers }) => {
      // No escaping changes the letters at a secret's two ends, so a search for those finds it in any form, and cut too.
      const marks = [0, 1, 2, 3].map(
        (n) => `Q${createHash('sha256').update(`${seed} ${n}`).digest('hex').slice(0, 9)}`,
      );
      const [token, storedKey] = [marks[0] + signs + marks[1], marks[2] + signs + marks[3]];
      const headers = { Authorization: 'Bearer {{secrets.token}}', 'X-Key': storedKey };
      const arrived = new Set<string>();
      const quote = ({ headers }) => {
        arrived.add(`${headers.authorization} ${headers['x-key']}`);
        return `${'.'.repeat(padding)} ${[headers.authorization.slice(7), headers['x-key']].map(ESCAPINGS[escaping]).join(' ')}`;
      };
      const base64 = (request) => btoa(quote(request));
      const http = (name: string, code: number, type: string, body = (text: string): string | Buffer => text) =>
        tools.tool(
          name,
          (request) => {
            const disposition = `attachment; filename*=utf-8''${encodeURIComponent(token)}`;
            request.response.writeHead(code, { 'content-type': type, 'content-disposition': disposition });
            request.response.end(body(quote(request)));
          },
          { headers },
        ).config;
      const mcp = (handler) => ({ type: 'mcp', url: tools.serve(handler).url, headers });
      const content = (request) => [
        { type: 'text', text: quote(request) },
        {
          type: 'resource',
          resource: { uri: `file:///${quote(request)}`, mimeType: 'text/plain', blob: base64(request) },
        },
      ];

      const api = await world.hire({
        tools: [
          http('text', status, 'text/plain'),
          http('wide', status, 'text/plain; charset=utf-16le', (text) => Buffer.from(text, 'utf16le')),
          http('file', 200, 'application/octet-stream', (text) => Buffer.from(`\xff\0${text}`, 'latin1')),
          mcp(
            mcpServer({
              streams,
              description: quote,
              call: (request) => ({
                result: { content: content(request), structuredContent: { [quote(request)]: 1 } },
              }),
            }),
          ),
          mcp(
            mcpServer({
              streams,
              call: (request) => ({ error: { code: -32000, message: quote(request), data: quote(request) } }),
            }),
          ),
          mcp((request) => void request.response.writeHead(status).end(quote(request))),
          ...['echo', 'throw'].map((name) => ({
            type: 'lambda',
            name,
            description: 'd',
            inputSchema: {},
            function: 'orders',
            secrets: ['token'],
          })),
        ],
      });
      const endpoint = tools.serve((request) =>
        endpointAnswers
          ? {
              output: quote(request),
              deliverables: [
                {
                  name: `${token.replace(/[\\/]/g, encodeURIComponent)}.txt`,
                  mediaType: 'text/plain',
                  data: base64(request),
                },
              ],
            }
          : void request.response.writeHead(status).end(quote(request)),
      );
      await api.ok('PUT', '/agents/remote', { endpoint: { url: endpoint.url, headers } });
      await api.attach('helper', 'remote', 'remote');
      model.reply = ({ tools, results }) => {
        const names = tools.map(({ name }) => name).filter((name) => name !== 'isolated');
        return results.length > 0
          ? 'done'
          : { calls: names.map((name) => call(name, { prompt: 'Go.', action: name })) };
      };

      const accepted = await api.message('t', 'Go.', { secrets: { token }, stream: true, wait: 0 });
      const live = await api.call('GET', `/threads/t/runs/${accepted.id}/events`);
      const runs = await api.runs('t');
      const paths = ['/agents', '/agents/boss/tree', '/threads', '/threads/t/sessions', '/threads/t/export'];
      for (const { id, session } of runs) {
        paths.push(
          ...['', '/events', '/context'].map((part) => `/threads/t/runs/${id}${part}`),
          `/threads/t/sessions/${session.id}/timeline`,
        );
      }
      const requests = model.requests.splice(0);
      const places = {
        answers: [
          accepted,
          live.text,
          runs,
          await Promise.all(paths.map(async (path) => (await api.call('GET', path)).text)),
        ],
        files: await Promise.all(runs.flatMap(({ deliverables }) => deliverables.map(api.download))),
        modelRequests: requests.map(({ raw }) => raw),
        logsAndStores: written.splice(0),
      };

      expect([...arrived]).toEqual([`Bearer ${token} ${storedKey}`]);
      expect(
        requests.flatMap(({ results }) => results).filter(({ text }) => text.includes('[hidden]')).length,
      ).toBeGreaterThanOrEqual(5);
      expect(textOf(places.logsAndStores)).toContain('run ended');
      for (const [place, value] of Object.entries(places)) {
        const text = textOf(value);
        expect(text, place).toContain('[hidden]');
        const leaks = marks.flatMap((mark) => text.match(new RegExp(`.{0,80}${mark.slice(0, 7)}.{0,40}`)) ?? []);
        expect(leaks, place).toEqual([]);
      }
    }),
    { numRuns: 8, endOnFailure: true },
  );
}, 180_000);
