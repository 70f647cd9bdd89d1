/** What the sessions of one process share: its sockets, its reader of documents and its keys. */
import { setImmediate } from 'node:timers/promises';
import { describe, expect, it, onTestFinished } from 'vitest';
import { sideBySide } from '../../../functions/worker/calls/side-by-side.ts';
import { extractText } from '../../../functions/worker/files/documents/extract.ts';
import { createWorkerHandler } from '../../../functions/worker/handler.ts';
import { createServices } from '../../../shared/runtime/services.ts';
import { readSettings } from '../../../shared/runtime/settings.ts';
import { startToolServer } from '../../support/tool-server.ts';
import { apiOf } from '../api/invoke.ts';
import { ENV, memoryAws } from './memory-aws.ts';

/** A worker and an api in memory. `delegate` works one run in one invocation, and returns what the API then shows. */
async function deploy(env = {}, clients = {}) {
  const settings = readSettings({ ...ENV, SUBTHREAD_LOG_LEVEL: 'SILENT', ...env });
  const aws = memoryAws(settings);
  const services = createServices(settings, { clients: { ...aws.clients, ...clients } });
  const api = apiOf(services);
  for (const agent of ['boss', 'helper']) await api('putAgent', { agent, body: {} });
  const body = { target: 'helper', description: 'd', sessionMode: 'shared' };
  await api('putAttachment', { agent: 'boss', attachment: 'help', body });

  return async function delegate(more = {}, leftMs = 900_000) {
    const input = { parent: 'boss', attachment: 'help', prompt: 'go', ...more };
    const { id, session } = (await api('delegate', { thread: 't', body: input })).body;
    const [message] = aws.queue.messages;
    const record = { body: message.body, receiptHandle: aws.queue.receive(message, 900), attributes: {} };
    await createWorkerHandler(services)({ Records: [record] }, { getRemainingTimeInMillis: () => leftMs });
    const workspace = services.deployment.workspace('default');
    const log = workspace.thread(await workspace.threads.get('t')).log(session.id);
    return { run: (await api('getRun', { thread: 't', run: id })).body, started: await log.entry(1) };
  };
}

it("many steps' calls leave sockets for the store, and hold up no other step", async () => {
  const scope = { time: { canStart: () => true }, limits: { toolTimeoutSeconds: 1 }, callsUnderWay: new Set() };
  const answer = Promise.withResolvers();
  let begun = 0;
  const call = () => () => {
    begun++;
    return answer.promise;
  };
  const steps = Array.from({ length: 10 }, () => sideBySide(scope, Array.from({ length: 200 }, call)));
  await setImmediate();
  // Three steps have all their calls at once that one may, and the other seven have one each.
  expect(begun).toBe(3 * 128 + 7);
  expect(await sideBySide(scope, [async () => {}, async () => {}])).toBe(true);

  answer.resolve();
  expect(await Promise.all(steps)).toEqual(Array(10).fill(true));
  expect([begun, scope.callsUnderWay.size]).toEqual([2_000, 0]);
});

describe("behind another session's document", () => {
  const pdf = Buffer.from('%PDF-1.7');
  /** Occupies the reader until the test ends. */
  function holdReader() {
    const over = new AbortController();
    const parts = { [Symbol.asyncIterator]: () => ({ next: () => new Promise(() => {}) }) };
    extractText({ size: 1, parts }, { signal: over.signal }).catch(() => {});
    onTestFinished(() => over.abort());
  }

  it('a stopped run does not wait for its turn', { timeout: 20_000 }, async () => {
    holdReader();
    const stop = new AbortController();
    const waiting = extractText({ size: pdf.length, parts: [pdf] }, { signal: stop.signal });
    stop.abort();
    await expect(waiting).rejects.toMatchObject({ name: 'AbortError' });
  });

  it("a run starts without its own, and says so, when the invocation's time is up", { timeout: 20_000 }, async () => {
    holdReader();
    const delegate = await deploy();
    const files = [{ name: 'a.pdf', mediaType: 'application/pdf', data: pdf.toString('base64') }];
    const { started } = await delegate({ files }, 1);
    expect(started.warnings).toEqual([expect.stringMatching(/"a.pdf" was not shown.*can read it on request/)]);
  });
});

describe("a provider's key that cannot be read", () => {
  async function runWhenReadFails(name: string, attempts: number) {
    const servers = await startToolServer();
    onTestFinished(servers.close);
    const provider = servers.serve(() => 'not to be asked');
    const env = {
      SUBTHREAD_MODEL: 'anthropic/any',
      ANTHROPIC_BASE_URL: provider.url,
      ANTHROPIC_API_KEY_SECRET: 'team/key',
    };
    const error = Object.assign(new Error('About team/key'), { name, $metadata: { attempts } });
    const delegate = await deploy(env, { secrets: async () => ({ send: () => Promise.reject(error) }) });
    return (await delegate()).run;
  }

  it('fails the run at once, with the cause and without the name of the secret', async () => {
    const { error } = await runWhenReadFails('ResourceNotFoundException', 1);
    expect(error).toMatchObject({ code: 'provider_denied', detail: expect.stringContaining('ResourceNotFound') });
    expect(error.detail).not.toContain('team/key');
  });

  it('fails none while Secrets Manager is down', async () => {
    expect((await runWhenReadFails('InternalServiceError', 5)).status).toBe('running');
  });
});
