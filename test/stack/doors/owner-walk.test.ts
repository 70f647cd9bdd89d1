/**
 * Sends every route of the route table, with every switch of its query, under owner keys. No route is named here, so a
 * new one is walked too. It needs an edit only if it is open to owner keys and requires a value that `valuesIn` lacks.
 */
import { describe, expect, test } from 'vitest';
import { ROUTES } from '../../../shared/contract/routes.ts';
import { operations, schemas } from '../../support/openapi.ts';
import { apiOf, scan } from '../api/service.ts';
import { startWorld } from '../worker/world.ts';
import { CONFIGURATION, HERS, replyTo, setScene, TRACES } from './owner-scene.ts';
import { type Known, plainRequest } from './requests.ts';

const world = await startWorld({
  env: { SUBTHREAD_STREAM_SECONDS: '1', SUBTHREAD_OWNER_RATE_LIMIT: '10000' },
});
const { stack } = world;
await stack.janitor.pause();
const { staff, keys, threads, uploaded } = await setScene(world);

const routeOf = ({ operationId }) => ROUTES[operationId];
const keyed = operations.filter((operation) => routeOf(operation).access !== 'public');
const open = keyed.filter((operation) => routeOf(operation).owners);
const closed = keyed.filter((operation) => !routeOf(operation).owners);
const reads = open.filter(({ method }) => method === 'GET');
const writes = open.filter(({ method }) => method !== 'GET');
const inThread = ({ path }) => path.includes('{thread}');

/** One set of values for each run of a thread, by the name of the parameter or field that takes them. */
async function valuesIn(thread: string): Promise<Known[]> {
  return (await staff.runs(thread)).map((run) => ({
    thread: [thread],
    run: [run.id],
    before: [run.id],
    parentRun: [run.id],
    session: [run.session.id],
    callId: [run.pending.find(({ kind }) => kind === 'result')?.callId ?? 'none'],
    owner: ['alice'],
    agent: ['boss'],
    name: ['a.txt'],
    mediaType: ['text/plain'],
    size: [1],
    prompt: ['Hello.'],
    output: ['Yes.'],
    files: [[{ id: uploaded }], [{ session: run.session.id, name: 'a.txt' }]],
  }));
}

const resolve = (schema) => (schema?.$ref ? schemas[schema.$ref.split('/').at(-1)] : schema);

/** The plain request, and one more for each known value or choice of each optional parameter and field. */
function variants(operation, known: Known) {
  const plain = plainRequest(operation, known);
  // A parameter that only filters or orders a list can show nothing new, but one that is a switch may.
  const choices = (name: string, schema) =>
    known[name] ?? (schema.type === 'boolean' ? [true] : (schema.enum ?? []).filter((value) => value === 'true'));
  const queries = (operation.parameters ?? [])
    .filter((parameter) => parameter.in === 'query' && !parameter.required)
    .flatMap(({ name, schema }) => choices(name, schema).map((value) => `${name}=${value}`));
  const { properties = {} } = resolve(operation.requestBody?.content['application/json'].schema) ?? {};
  const bodies = Object.keys(properties).flatMap((name) =>
    (known[name] ?? []).map((value) => JSON.stringify({ ...JSON.parse(plain.body), [name]: value })),
  );
  return [
    plain,
    ...queries.map((query) => ({
      ...plain,
      path: plain.path.replace(/\?(.*)/, (_, was) => `?${was && `${was}&`}${query}`),
    })),
    ...bodies.map((body) => ({ ...plain, body })),
  ].map(({ path, body }) => ({ id: operation.operationId, method: operation.method, path, body }));
}

function requestsOf(some, values: Known[]) {
  const all = some.flatMap((operation) => values.flatMap((known) => variants(operation, known)));
  return [...new Map(all.map((request) => [JSON.stringify(request), request])).values()];
}

/** `seen` is all that the answer gives away: its text, the files in it, and what its link leads to. */
async function send(key: string, request) {
  const { status, body, text } = await stack.call(request.method, request.path, request.body, { key });
  const files = [...text.matchAll(/"data":"([\w+/=]+)"/g)].map(([, data]) => atob(data));
  const linked = request.path.includes('link=true') && status === 200 ? await (await fetch(body.url)).text() : '';
  return { ...request, status, text, seen: [text, ...files, linked].join('\n') };
}

/** A stream of an open run lasts a second, so those are sent together. */
async function sendAll(key: string, requests) {
  const streams = (request) => ROUTES[request.id].answer === 'text/event-stream';
  const answers = [];
  for (const request of requests.filter((one) => !streams(one))) answers.push(await send(key, request));
  return [...answers, ...(await Promise.all(requests.filter(streams).map((request) => send(key, request))))];
}

const leaks = (answers, markers: string[]) =>
  answers.flatMap(({ method, path, seen }) =>
    markers.filter((marker) => seen.includes(marker)).map((marker) => `${method} ${path} shows ${marker}`),
  );
const shown = (answers, markers: string[]) => markers.filter((one) => answers.some(({ seen }) => seen.includes(one)));

/** A route that refuses all that it is sent has been shown to hide nothing. */
function expectReached(some, answers) {
  const missed = some
    .filter(({ operationId }) => !answers.some(({ id, status }) => id === operationId && status < 300))
    .map(({ operationId }) => `${operationId}: ${answers.find(({ id }) => id === operationId)?.text}`);
  expect(missed, 'These routes took none of the requests. Give valuesIn what they need').toEqual([]);
}

const values = (await Promise.all(threads.map(valuesIn))).flat();

describe('a route that the table does not open', () => {
  test('is any that could show an agent, a key or usage, or go past the orchestrator', () => {
    const barred = /agents|keys|owners|workspaces|webhooks|usage|context|delegations|reset|openai|mcp/;
    expect(open.map(({ path }) => path).filter((path) => barred.test(path))).toEqual([]);
    expect(closed.filter(({ operationId }) => ROUTES[operationId].dialect).length).toBeGreaterThan(3);
  });

  test("is 403 to every owner key, in its owner's thread too", async () => {
    const requests = closed.map((operation) => variants(operation, values[0])[0]);
    for (const key of [keys.traces, keys.bob]) {
      const answers = await sendAll(key, requests);
      expect(answers.filter(({ status }) => status !== 403)).toEqual([]);
      expect(leaks(answers, [...HERS, ...TRACES, ...CONFIGURATION])).toEqual([]);
    }
  });
});

describe("another owner's key", () => {
  /** The items of the thread in which all has ended, so that nothing else writes to it. */
  async function herItems() {
    const { items } = await scan(stack);
    const { inner } = items.find(({ sk }) => sk === threads[0]);
    return items.filter((item) => item.inner === inner || item.pk.includes(inner));
  }

  test('gets the same for her threads as for one that is not there, and changes nothing', async () => {
    const before = await herItems();
    const answers = await sendAll(keys.bob, requestsOf(open, values.slice(0, 2)));
    expect(leaks(answers, [...HERS, ...TRACES, ...CONFIGURATION])).toEqual([]);
    const elsewhere = answers.filter(({ path }) => !path.includes(threads[0]));
    expect(leaks(elsewhere, threads)).toEqual([]);

    for (const { status, text, ...request } of answers.filter(({ path }) => path.includes(threads[0]))) {
      const rename = (said?: string) => said?.replaceAll(threads[0], 'nothing');
      const absent = await send(keys.bob, { ...request, path: rename(request.path), body: rename(request.body) });
      expect([request.path, status, rename(text)]).toEqual([request.path, absent.status, absent.text]);
      expect(status, request.path).toBeGreaterThanOrEqual(400);
    }
    for (const operation of open.filter(inThread)) {
      const { status, text } = await send(keys.bob, variants(operation, values[0])[0]);
      expect([operation.path, status, JSON.parse(text).code]).toEqual([operation.path, 404, 'thread_not_found']);
    }
    expect(await herItems()).toEqual(before);
  });

  test('finds none of her runs, sessions or uploads through a thread of its own', async () => {
    const { id } = await apiOf(stack, keys.bob).ok('POST', '/threads');
    const hers = values.slice(0, 2);
    const ids = [uploaded, ...hers.flatMap(({ run, session }) => [run[0], session[0]])];
    const mixed = hers.map((known) => ({ ...known, thread: [id], owner: ['bob'] }));
    const naming = requestsOf(open, mixed).filter(({ path, body }) => ids.some((one) => (path + body).includes(one)));
    const answers = await sendAll(keys.bob, naming);
    expect(answers.length).toBeGreaterThan(20);
    // Her id may also be a filter of a list, which then is empty.
    expect(answers.filter(({ status, text }) => status < 400 && !text.startsWith('{"items":[]'))).toEqual([]);
    expect(leaks(answers, [...HERS, ...TRACES])).toEqual([]);
  });
});

describe('her own key', () => {
  test('with traces reads all that happened, and nothing of how the agents are set up', async () => {
    const answers = await sendAll(keys.traces, requestsOf(reads, values));
    expect(shown(answers, [...HERS, ...TRACES])).toEqual([...HERS, ...TRACES]);
    expect(leaks(answers, CONFIGURATION)).toEqual([]);
  });

  test('without traces reads what is hers, and no trace in any answer, stream, file or export', async () => {
    const answers = await sendAll(keys.alice, requestsOf(reads, values));
    expectReached(reads, answers);
    expect(shown(answers, HERS)).toEqual(HERS);
    expect(leaks(answers, [...TRACES, ...CONFIGURATION])).toEqual([]);
  });

  test('is shown no trace by a route that changes something, nor in what that leaves behind', async () => {
    world.model.reply = replyTo;
    // What starts or ends runs comes late, since another route may need a thread at rest, or a call that waits.
    const lateness = ({ method, path }) =>
      ['/messages', '/cancel', 'DELETE'].findIndex((end) => (path + method).includes(end));
    const ordered = writes.toSorted((a, b) => lateness(a) - lateness(b));
    const answers = [];
    for (const operation of ordered) {
      if (operation.method === 'DELETE') {
        const listed = (await apiOf(stack, keys.alice).pages('/threads')).flat().map(({ id }) => id);
        const changed = await Promise.all(listed.filter((id) => !threads.slice(1).includes(id)).map(valuesIn));
        const plain = changed.flat().flatMap((known) => reads.map((read) => variants(read, known)[0]));
        answers.push(...(await sendAll(keys.alice, [...new Map(plain.map((one) => [one.path, one])).values()])));
      }
      // The last runs first, so that undoing one leaves the others to be named.
      const requests = values.toReversed().map((known) => variants(operation, known)[0]);
      answers.push(
        ...(await sendAll(keys.alice, [...new Map(requests.map((one) => [one.path + one.body, one])).values()])),
      );
    }
    expectReached(writes, answers);
    expect(leaks(answers, [...TRACES, ...CONFIGURATION])).toEqual([]);
  });
});
