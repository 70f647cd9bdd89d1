import { once } from 'node:events';
import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { startGateway } from '../../../infra/local/gateway.ts';
import { provideAwsLambda } from '../../../infra/local/response-stream.ts';
import { createRouter } from '../../../shared/http/router.ts';
import { createCaller } from '../../support/call.ts';

const MIB = 1024 * 1024;
const THING = '/things/{thing}';

async function open(stage?: string) {
  const log = { error: vi.fn() };
  const gateway = await startGateway({ port: 0, stage, log });
  onTestFinished(gateway.close);
  return { ...gateway, log, call: createCaller(gateway.url, 'key') };
}

async function serve(lambda, stage?: string) {
  const gateway = await open(stage);
  gateway.serve(['GET', 'POST'].map((method) => ({ method, path: THING, integration: { name: 'fake', ...lambda } })));
  return gateway;
}

const answering = (result = {}) => vi.fn(async (_event, _context) => ({ statusCode: 200, body: '', ...result }));

/** Unlike fetch, sends the path and the headers exactly as given. */
async function sendRaw(url: string, path: string, headers: string[]) {
  const [response] = await once(request(url, { path, headers }).end(), 'response');
  await text(response);
}

function expectProblem(answer, status: number, code: string) {
  expect(answer.headers.get('Content-Type')).toBe('application/problem+json');
  expect(answer).toMatchObject({ status, body: { status, code } });
}

describe('the router', () => {
  const route = createRouter([
    { method: 'GET', path: '/' },
    { method: 'GET', path: THING },
    { method: 'POST', path: THING },
    { method: 'GET', path: '/things/all' },
  ]);

  it.each([
    ['GET', '/', '/'],
    ['GET', '/things/a', THING],
    ['GET', '/things/a/', THING],
    ['GET', '/things/all', '/things/all'],
    ['POST', '/things/all', undefined],
    ['PUT', '/things/a', undefined],
    ['GET', '/things//', undefined],
    ['GET', '/things/a/b', undefined],
    ['GET', '/Things/a', undefined],
  ])('takes %s %s to %s', (method, path, resource) => {
    expect(route(method, path)?.route.path).toBe(resource);
  });
});

describe('the event', () => {
  it('keeps encoding, header case and repeated values, with the stage only in the request context', async () => {
    const buffered = answering();
    const { url } = await serve({ buffered }, 'prod');
    const headers = ['host', 'tunnel.test', 'x-MiXed', '1', 'x-MiXed', '2'];
    await sendRaw(url, '/prod/things/a%2Fb%7C?q=1&q=two%3F&__proto__=x', headers);

    const [event, context] = buffered.mock.calls[0];
    expect(event).toMatchObject({
      resource: THING,
      httpMethod: 'GET',
      path: '/things/a%2Fb%7C',
      pathParameters: { thing: 'a%2Fb%7C' },
      headers: { Host: 'tunnel.test', 'x-MiXed': '2', 'X-Forwarded-Proto': 'http' },
      multiValueHeaders: { 'x-MiXed': ['1', '2'] },
      queryStringParameters: { q: 'two?' },
      multiValueQueryStringParameters: { q: ['1', 'two?'] },
      requestContext: { path: '/prod/things/a%2Fb%7C', stage: 'prod', resourcePath: THING },
      body: null,
    });
    expect(Object.keys(event.queryStringParameters)).toContain('__proto__');
    expect(event.headers).not.toHaveProperty('host');
    expect(context.getRemainingTimeInMillis()).toBeLessThanOrEqual(29_000);
  });

  it("has the body's bytes, null for no query, dot segments unresolved and a tunnel's scheme", async () => {
    const buffered = answering();
    const { url, call } = await serve({ buffered });
    await call('POST', '/things/a', '翻译'.repeat(50_000));
    await sendRaw(url, '/things/%2E%2E', ['Host', 'tunnel.test', 'x-forwarded-proto', 'https']);

    const [[posted], [dotted]] = buffered.mock.calls;
    expect(posted).toMatchObject({
      body: Buffer.from('翻译'.repeat(50_000)).toString('base64'),
      isBase64Encoded: true,
      queryStringParameters: null,
    });
    expect(dotted).toMatchObject({ pathParameters: { thing: '%2E%2E' }, headers: { 'X-Forwarded-Proto': 'https' } });
  });
});

describe("the gateway's own answers", () => {
  it('is 503 until it has routes', async () => {
    expect((await (await open()).call('GET', '/health')).status).toBe(503);
  });

  it('is 404 for an unknown route or method, and outside the stage', async () => {
    const { url, call } = await serve({ buffered: answering() }, 'prod');
    const outside = createCaller(new URL(url).origin, 'key');
    expectProblem(await call('GET', '/nothing'), 404, 'route_not_found');
    expectProblem(await call('DELETE', '/things/a'), 404, 'route_not_found');
    expectProblem(await outside('GET', '/things/a'), 404, 'route_not_found');
    expectProblem(await outside('GET', '/production/things/a'), 404, 'route_not_found');
  });

  it('is 413, which the sender can read, past 10 MB or past 6 MB once encoded', async () => {
    const buffered = answering();
    const { call } = await serve({ buffered });
    expectProblem(await call('POST', '/things/a', 'x'.repeat(30 * MIB)), 413, 'too_large');
    expectProblem(await call('POST', '/things/a', 'x'.repeat(4.5 * MIB)), 413, 'too_large');
    expect(buffered).not.toHaveBeenCalled();
    expect((await call('POST', '/things/a', '"'.repeat(4.4 * MIB))).status).toBe(200);
  });

  it('refuses a port in use in one line', async () => {
    const { url, log } = await open();
    const port = Number(new URL(url).port);
    await expect(startGateway({ port, log })).rejects.toThrow(`Port ${port} is in use; choose another with --port.`);
  });
});

describe('a buffered answer', () => {
  it('has its status, both kinds of header and a decoded body', async () => {
    const result = { statusCode: 201, headers: { ETag: '"1"' }, multiValueHeaders: { Vary: ['a', 'b'] } };
    const { call } = await serve({ buffered: answering({ ...result, body: btoa('bytes'), isBase64Encoded: true }) });
    const { status, headers, body } = await call('GET', '/things/a');
    expect([status, headers.get('ETag'), headers.get('Vary'), body]).toEqual([201, '"1"', 'a, b', 'bytes']);
  });

  it.each([
    ['throws', { buffered: () => Promise.reject(new Error('secret cause')) }],
    ['has no status', { buffered: answering({ statusCode: undefined }) }],
    ['has an illegal header', { buffered: answering({ headers: { 'Content-Length': '1', Bad: 'a\nb' } }) }],
    ['is over 6 MB once escaped', { buffered: answering({ body: '"'.repeat(3.5 * MIB) }) }],
    ['comes too late', { buffered: () => new Promise(() => {}), timeoutSeconds: 0.02 }],
  ])('that %s is logged and becomes a 500', async (_, lambda) => {
    const { call, log } = await serve(lambda);
    const answer = await call('GET', '/things/a');
    expectProblem(answer, 500, 'internal_error');
    expect(answer.text).not.toContain('secret cause');
    expect(log.error).toHaveBeenCalledOnce();
  });
});

describe('a streamed answer', () => {
  function streaming(write) {
    provideAwsLambda();
    const head = { statusCode: 200, headers: { 'Content-Type': 'text/event-stream' } };
    const handler = (_event, stream) => write(awslambda.HttpResponseStream.from(stream, head));
    return serve({ streaming: awslambda.streamifyResponse(handler) });
  }

  it('leaves what the AWS SDK keeps on the global', () => {
    const InvokeStore = {};
    vi.stubGlobal('awslambda', { InvokeStore });
    onTestFinished(() => void vi.unstubAllGlobals());
    provideAwsLambda();
    expect(awslambda.InvokeStore).toBe(InvokeStore);
  });

  it('sends its head at the first write, even an empty one, and each chunk as it comes', async () => {
    const [first, second] = [Promise.withResolvers(), Promise.withResolvers()];
    const { url } = await streaming(async (stream) => {
      stream.write('');
      stream.write(await first.promise);
      stream.end(await second.promise);
    });
    const response = await fetch(`${url}/things/a`);
    expect(response.headers.get('Content-Type')).toBe('text/event-stream');
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    first.resolve('one');
    expect((await reader.read()).value).toBe('one');
    second.resolve('two');
    expect((await reader.read()).value).toBe('two');
    expect((await reader.read()).done).toBe(true);
  });

  it('has no 6 MB limit', async () => {
    const { call } = await streaming((stream) => pipeline(Array(12).fill('x'.repeat(MIB)), stream));
    expect((await call('GET', '/things/a')).text).toHaveLength(12 * MIB);
  });

  it.each([
    ['ends without a write', (stream) => stream.end('lost')],
    ['throws before a write', () => Promise.reject(new Error('broken'))],
    ['is never ended', () => {}],
  ])('that %s becomes a 500', async (_, write) => {
    const { call } = await streaming(write);
    expectProblem(await call('GET', '/things/a'), 500, 'internal_error');
  });

  it('is cut, not ended, when its handler fails midway', async () => {
    const failure = Promise.withResolvers();
    const { url, log } = await streaming((stream) => {
      stream.write('half');
      return failure.promise;
    });
    const response = await fetch(`${url}/things/a`);
    failure.reject(new Error('broken'));
    await expect(response.text()).rejects.toThrow();
    expect(log.error).toHaveBeenCalledOnce();
  });

  it('is destroyed when the client disconnects, which is no error', async () => {
    const closed = Promise.withResolvers();
    const { url, log, call } = await streaming(async (stream) => {
      stream.once('close', closed.resolve).write('first');
      await closed.promise;
    });
    await (await fetch(`${url}/things/a`)).body.cancel();
    await closed.promise;
    expect((await call('GET', '/nothing')).status).toBe(404);
    expect(log.error).not.toHaveBeenCalled();
  });
});
