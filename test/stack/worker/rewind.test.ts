import { describe, expect, it } from 'vitest';
import { delegation, scan } from '../api/service.ts';
import { call, POLL, startWorld } from './world.ts';

const world = await startWorld({ env: { SUBTHREAD_PURGE_GRACE_SECONDS: '1' } });
const { model, stack } = world;
const WRITER = { tools: [{ type: 'deliverables' }] };

const keyed = (key: string) => ({ 'Idempotency-Key': key });
const heard = () => model.requests.at(-1).prompts;

/** `boss` hands each prompt to its shared child, which saves it as the next version of `notes.md`. */
function passOn() {
  model.reply = ({ tools, prompt, results }) => {
    if (results.length > 0) return 'done';
    const isBoss = tools.some(({ name }) => name === 'shared');
    return {
      calls: [
        isBoss
          ? call('shared', { prompt })
          : call('write_deliverable', { name: 'notes.md', content: prompt.split('\n').at(-1) }),
      ],
    };
  };
}

/** Keeps the model from answering `prompt` until the function that it returns is called. */
function hold(prompt: string, reply = model.reply) {
  const gate = Promise.withResolvers<void>();
  model.reply = async (request) => {
    if (request.prompt === prompt) await gate.promise;
    return reply(request);
  };
  return gate.resolve;
}

describe('a rewind', () => {
  it('takes a message back from the orchestrator, its shared child and their deliverables', async () => {
    const api = await world.hire(WRITER);
    passOn();
    await api.message('t', 'Plan a trip.');
    const wrong = await api.message('t', 'The budget is 1000.');
    expect(await api.ok('POST', '/threads/t/rewind', { before: wrong.id })).toMatchObject({ id: 't' });

    const runs = await api.runs('t');
    expect(runs.map(({ rewound }) => rewound)).toEqual([undefined, undefined, true, true]);
    expect(runs[2]).toMatchObject({ status: 'completed', output: 'done', usage: wrong.usage });
    const session = `/threads/t/sessions/${runs[1].session.id}`;
    expect(await api.ok('GET', session)).toMatchObject({ turns: 1 });
    expect(await api.ok('GET', `${session}/deliverables/notes.md`)).toBe('Plan a trip.');
    expect(await api.outcome('GET', `${session}/deliverables/notes.md?version=2`)).toBe('404 deliverable_not_found');

    model.requests.length = 0;
    expect((await api.message('t', 'The budget is 100.')).session.turn).toBe(2);
    expect(model.requests.map(({ prompts }) => prompts)).toEqual(Array(4).fill(['Plan a trip.', 'The budget is 100.']));
    expect(await api.ok('GET', `${session}/deliverables/notes.md?version=2`)).toBe('The budget is 100.');
    expect(JSON.stringify(await api.context(wrong))).toContain('1000');
    const entries = await api.timeline(runs[1]);
    expect(new Set(entries.filter(({ rewound }) => rewound).map(({ run }) => run))).toEqual(new Set([runs[3].id]));
    const links = [
      runs[2].treeDeliverables[0],
      runs[3].deliverables[0],
      entries.find(({ url, rewound }) => url && rewound),
    ];
    expect(await Promise.all(links.map(api.download))).toEqual(Array(3).fill('The budget is 1000.'));
  });

  it("acts once for a key, and an undone run's own key runs nothing", async () => {
    const api = await world.hire();
    const send = () => api.call('POST', '/threads/t/delegations?wait=25', delegation('one'), keyed('one'));
    const rewind = (before: string) => api.call('POST', '/threads/t/rewind', { before }, keyed('back'));
    const { body: first } = await send();
    expect((await rewind(first.id)).headers.get('idempotent-replayed')).toBeNull();
    const second = await api.delegate('t', 'two');
    expect(second.session).toMatchObject({ turn: 1, reason: 'first_call' });

    expect((await rewind(first.id)).headers.get('idempotent-replayed')).toBe('true');
    expect((await rewind(second.id)).body.code).toBe('idempotency_key_reused');
    expect((await send()).body).toEqual({ ...first, rewound: true });
    await api.delegate('t', 'three');
    expect(model.requests.map(({ prompts }) => prompts)).toEqual([['one'], ['two'], ['two', 'three']]);
  });

  it('is refused, as a fork is, for a child, an unknown run, an open run, and a run that an earlier one has seen', async () => {
    const api = await world.hire(WRITER);
    const outcomes = async (before: string) => [
      ...new Set([
        await api.outcome('POST', '/threads/t/rewind', { before }),
        await api.outcome('POST', '/threads/t/forks', { before }),
      ]),
    ];
    passOn();
    const release = hold('slow');
    const slow = await api.message('t', 'slow', { wait: 0 });
    await expect.poll(() => model.requests.length, POLL).toBe(1);
    const quick = await api.delegate('t', 'quick');
    expect(await outcomes(quick.id)).toEqual(['409 thread_busy']);
    release();
    await api.ended(slow);

    expect(await outcomes(quick.id)).toEqual(['409 cut_overlaps']);
    expect(await outcomes((await api.runs('t')).at(-1).id)).toEqual(['400 invalid_request']);
    expect(await outcomes('r_none')).toEqual(['404 run_not_found']);
    expect(await api.outcome('POST', '/threads/none/rewind', { before: slow.id })).toBe('404 thread_not_found');
    expect((await api.runs('t')).filter(({ rewound }) => rewound)).toEqual([]);
    await api.ok('POST', '/threads/t/rewind', { before: slow.id });
    expect((await api.runs('t')).map(({ rewound }) => rewound)).toEqual([true, true, true]);
  });

  it("is open to an owner key on its owner's threads alone, and a fork is not", async () => {
    const api = await world.hire();
    const { key } = await api.ok('POST', '/keys', { scopes: ['read', 'run'], owner: 'ann', agents: ['boss'] });
    const ann = (path: string, body?: object) =>
      stack.call(body ? 'POST' : 'GET', `/v1/threads/${path}`, body, { key });
    const [own, other] = [
      await api.message('a', 'Hi', { owner: 'ann' }),
      await api.message('b', 'Hi', { owner: 'bob' }),
    ];
    expect((await ann('b/rewind', { before: other.id })).body.code).toBe('thread_not_found');
    expect((await ann('a/forks', {})).status).toBe(403);
    const fork = await api.ok('POST', '/threads/a/forks', {});
    expect((await ann('a/rewind', { before: own.id })).status).toBe(200);
    expect((await ann(`a/runs/${own.id}`)).body.rewound).toBe(true);
    expect((await ann(`${fork.id}/runs/${own.id}`)).body).toMatchObject({ owner: 'ann', output: 'ok' });

    await api.ok('DELETE', '/owners/ann');
    expect((await api.ok('GET', '/threads')).items.map(({ id }) => id)).toEqual(['b']);
  });
});

describe('a fork', () => {
  it('has the files of its source, outlives it, and leaves nothing behind in turn', async () => {
    const api = await world.hire(WRITER);
    passOn();
    await api.ok('PUT', '/threads/t', { title: 'Trip', metadata: { a: 1 } });
    const upload = await api.ok('POST', '/threads/t/files', { name: 'up.txt', mediaType: 'text/plain', size: 2 });
    await fetch(upload.upload.url, { ...upload.upload, body: 'Hi' });
    const first = await api.delegate('t', 'one', {
      files: [{ name: 'in.txt', mediaType: 'text/plain', data: btoa('plum') }],
    });
    const second = await api.delegate('t', 'two');
    const made = await api.call('POST', '/threads/t/forks', { before: second.id, thread: 'copy' }, keyed('k'));
    expect(made).toMatchObject({
      status: 201,
      body: { id: 'copy', title: 'Trip', metadata: { a: 1 }, agents: ['boss'] },
    });
    await api.ok('POST', '/threads/t/rewind', { before: first.id });

    const { items } = await scan(stack);
    const [source, copy] = ['t', 'copy'].map(
      (id) => items.find(({ pk, sk }) => pk === `threads#${api.minted.workspace}` && sk === id).inner,
    );
    const stored = async () => JSON.stringify(await scan(stack));
    await api.ok('DELETE', '/threads/t');
    await expect.poll(stored, POLL).not.toMatch(new RegExp(`${source}(?!-)`));

    const [run, ...more] = await api.runs('copy');
    expect([run, more]).toEqual([
      JSON.parse(JSON.stringify(first).replaceAll(/(?<=threads\/|"thread":")t\b/g, 'copy')),
      [],
    ]);
    expect([await api.download(run.files[0]), await api.download(run.deliverables[0])]).toEqual(['plum', 'one']);
    const next = await api.delegate('copy', 'three', { files: [{ id: upload.id }] });
    expect(next).toMatchObject({ session: { turn: 2 }, deliverables: [{ version: 2 }] });
    expect(model.requests.at(-1).text).toMatch(/plum.*one.*Hi.*three/s);

    await api.ok('DELETE', '/threads/copy');
    await expect.poll(stored, POLL).not.toContain(copy);
  });

  it('is made once for a key, and takes no id that is in use', async () => {
    const api = await world.hire();
    const run = await api.delegate('t', 'one');
    const fork = (body: object, key = 'k') => api.call('POST', '/threads/t/forks', body, keyed(key));
    const [one, two] = await Promise.all([fork({}), fork({})]);
    expect([one.status, two.status, two.body.id]).toEqual([201, 201, one.body.id]);
    expect((await fork({ before: run.id })).body.code).toBe('idempotency_key_reused');
    expect((await fork({ thread: 't' }, 'other')).body.code).toBe('thread_exists');
    expect((await fork({ thread: 'named' })).body.code).toBe('idempotency_key_reused');
    expect((await api.ok('GET', '/threads')).items).toHaveLength(2);

    // The key that was refused is still free, for one of two bodies that race.
    const raced = await Promise.all([fork({ thread: 'a' }, 'other'), fork({ thread: 'b' }, 'other')]);
    expect(raced.map(({ status }) => status).sort()).toEqual([201, 422]);
    expect((await api.ok('GET', '/threads')).items).toHaveLength(3);
  });

  it('does not wait for a session of its source', async () => {
    const api = await world.hire();
    await api.delegate('t', 'one');
    const { id } = await api.ok('POST', '/threads/t/forks', {});
    const release = hold('slow');
    const slow = await api.delegate('t', 'slow', { wait: 0 });
    await expect.poll(heard, POLL).toEqual(['one', 'slow']);
    expect((await api.delegate(id, 'two')).status).toBe('completed');
    expect(heard()).toEqual(['one', 'two']);
    release();
    await api.ended(slow);
  });

  it('makes runs wait while it is copied, and is finished although its source is deleted meanwhile', async () => {
    const api = await world.hire();
    await api.delegate('t', 'one');
    await stack.poller.pause();
    const forking = api.call('POST', '/threads/t/forks', { thread: 'copy' });
    await expect.poll(async () => (await api.call('GET', '/threads/copy')).body.copying, POLL).toBe(true);
    const next = await api.delegate('copy', 'two', { wait: 0 });
    for (const path of ['runs', 'sessions', 'export'])
      expect(await api.outcome('GET', `/threads/copy/${path}`)).toBe('409 thread_busy');
    const withUpload = { parent: 'boss', attachment: 'shared', prompt: 'Read.', files: [{ id: 'file_uncopied' }] };
    expect(await api.outcome('POST', '/threads/copy/delegations', withUpload)).toBe('409 thread_busy');
    await api.ok('DELETE', '/threads/t');
    stack.poller.resume();
    expect((await forking).status).toBe(201);
    await api.ended(next);
    expect(heard()).toEqual(['one', 'two']);
  });
});
