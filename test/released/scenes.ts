// What a release is asked to do before it is stopped. The models and tools are stand-ins.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Json, Provider } from '../support/providers/index.ts';
import type { startToolServer } from '../support/tool-server.ts';

interface Stage {
  /** The release's own client. */
  client: Json;
  model: Provider;
  tools: Awaited<ReturnType<typeof startToolServer>>;
}

export const TOKEN = 'pear';
export const SUMMARY = 'The early turns were about figs.';

const never = new Promise<never>(() => {});

async function until(probe: () => unknown) {
  const signal = AbortSignal.timeout(30_000);
  while (!(await probe())) await sleep(20, undefined, { signal });
}

/** Returns what a test must know to carry on: a key, and the tool call that was left unanswered. */
export async function playScenes({ client, model, tools }: Stage) {
  const find = tools.tool('find', ({ body }) => (body.query === 'quick' ? 'a quince' : never), {
    headers: { 'X-Token': TOKEN },
  });
  await client.agents.put('boss', {});
  for (const [id, agent] of Object.entries({
    writer: { instructions: 'Write briefly.', tools: [{ type: 'deliverables' }, find.config] },
    brief: { contextTokens: 2_000 },
  })) {
    await client.agents.put(id, agent);
    await client.attachments.put('boss', id, { target: id, description: `The ${id}.`, sessionMode: 'shared' });
  }
  const { key } = await client.keys.create({ scopes: ['read', 'run'], name: 'Fixture' });

  async function* unfinished() {
    yield 'So far';
    await never;
  }
  const calls = {
    'Write the brief.': [{ name: 'write_deliverable', input: { name: 'brief.md', content: 'March, 40 翻译' } }],
    'Look both up.': ['quick', 'slow'].map((query) => ({ name: 'find', input: { query } })),
    'Hand it on.': ['Take your time.', 'Then this.'].map((prompt) => ({ name: 'writer', input: { prompt } })),
  };
  model.reply = ({ system, prompt, results }) => {
    if (/summar/i.test(system)) return SUMMARY;
    if (/Take your time|This is cancelled/.test(prompt)) return { text: unfinished() };
    return calls[prompt] && results.length === 0 ? { reasoning: 'Let me see.', calls: calls[prompt] } : 'ok';
  };
  const to = (thread: string, attachment: string, prompt: string) => ({ thread, parent: 'boss', attachment, prompt });
  const heard = (prompt: string) => until(() => model.requests.some((request) => request.prompt.endsWith(prompt)));

  for (const turn of [1, 2, 3, 4]) await client.delegate(to('compacted', 'brief', `#${turn} ${'word '.repeat(400)}`));
  await client.runs.start(to('compacted', 'brief', 'Take your time, too.'));
  await heard('Take your time, too.');

  const files = [{ name: 'notes.txt', mediaType: 'text/plain', data: btoa('The code word is plum.') }];
  await client.delegate({ ...to('tools', 'writer', 'Read this.'), files });
  await client.delegate(to('tools', 'writer', 'Write the brief.'));
  const cancelled = await client.runs.start(to('tools', 'writer', 'This is cancelled.'));
  await heard('This is cancelled.');
  await client.runs.cancel('tools', cancelled.id, { wait: 25 });
  const { session } = await client.runs.start(to('tools', 'writer', 'Look both up.'));
  await until(async () => (await client.sessions.timeline('tools', session.id).all()).at(-1).output === 'a quince');
  await until(() => find.calls.length === 2);
  await client.runs.start(to('tools', 'writer', 'This is queued.'));

  const parent = await client.runs.start({ thread: 'tree', agent: 'boss', prompt: 'Hand it on.' });
  await heard('Take your time.');
  await until(async () => (await client.runs.get('tree', parent.id)).status === 'waiting');
  await client.runs.start({ thread: 'tree', agent: 'boss', prompt: 'This is parked.' });
  // Nothing that the API shows tells when the worker has parked it.
  await sleep(1_000);

  return { key, idempotencyKey: find.calls.find(({ body }) => body.query === 'slow').headers['idempotency-key'] };
}
