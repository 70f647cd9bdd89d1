import { type Delegation, type Run, type SubthreadClient, SubthreadError } from '../../../shared/client/index.ts';
import { describeEnd } from '../text.ts';

/** The throwaway things that one verification makes. */
export interface Fixture {
  client: SubthreadClient;
  parent: string;
  child: string;
  thread: string;
  model: string | undefined;
  signal: AbortSignal;
}

export interface Check {
  name: string;
  /** What a pass shows. */
  shows: string;
  /** Where to look when it fails. */
  look: string;
  /** Whether the checks after it can run if it fails. */
  essential?: true;
  run(fixture: Fixture): Promise<unknown>;
}

/** An answer that came, and was wrong. */
export class CheckFailed extends Error {}

function ensure(holds: unknown, otherwise: string): void {
  if (!holds) throw new CheckFailed(otherwise);
}

function completed(run: Run): Run {
  ensure(run.status === 'completed', describeEnd(run));
  return run;
}

function ask({ thread, parent }: Fixture, attachment: 'shared' | 'isolated', prompt: string): Delegation {
  return { thread, parent, attachment, prompt };
}

const WORD = 'damson';

/** Reads what the model was sent, not what it said, so that any model passes. */
async function askTwice(fixture: Fixture, attachment: 'shared' | 'isolated'): Promise<[boolean, boolean]> {
  const { client, thread, signal } = fixture;
  const first = completed(await client.delegate(ask(fixture, attachment, `The word is ${WORD}.`), { signal }));
  const second = completed(await client.delegate(ask(fixture, attachment, 'Once more.'), { signal }));
  const { messages } = await client.runs.context(thread, second.id, { signal });
  return [first.session.id === second.session.id, JSON.stringify(messages).includes(WORD)];
}

/** The `/call` lines are a script to the offline model, and plain enough for a real one. */
const PARENT_INSTRUCTIONS =
  'A line that begins with /call names a tool and gives its input. Call that tool once, with that input. ' +
  'When you have its result, answer with the one word OK.';

/** Has the hosted parent make a call, and then read its result in a second request. */
async function haveParentCall({ client, thread, parent, signal }: Fixture, tool: string, input: object): Promise<Run> {
  const prompt = `Use the tool "${tool}".\n/call ${tool} ${JSON.stringify(input)}`;
  const { id } = await client.runs.start({ thread, agent: parent, prompt }, { signal });
  const run = completed(await client.runs.wait(thread, id, { signal }));
  const results: { output: string; isError: boolean }[] = [];
  for await (const event of client.runs.events(thread, id, { signal })) {
    if (event.type === 'tool_result' && event.name === tool) results.push(event);
  }
  ensure(results.length > 0, `The model did not call ${tool}. It answered: ${run.output}`);
  ensure(
    results.some(({ isError }) => !isError),
    `The call of ${tool} failed: ${results[0]?.output}`,
  );
  return run;
}

const TOOL_USE =
  'Whether the model can call tools, and whether its server lets it. A reasoning model of OpenAI behind a proxy needs SUBTHREAD_OPENAI_API=responses.';

const WORKER = "The worker function's log, by the run's id, and the queue's trigger on that function.";

export const CHECKS: Check[] = [
  {
    name: 'health',
    shows: 'the service answers',
    look: "The URL, which on AWS is the stack's ApiUrl output with its stage; then the api function's log.",
    essential: true,
    async run({ client, signal }) {
      ensure((await client.health({ signal }))?.status === 'ok', 'Something answers there, but not as Subthread does.');
    },
  },
  {
    name: 'key',
    shows: 'the key may run, configure and delete',
    look: 'SUBTHREAD_KEY. On AWS the root key is in the secret that the RootKeySecretArn output names.',
    essential: true,
    async run({ client, signal }) {
      const { scopes } = await client.me({ signal });
      const missing = (['run', 'configure', 'admin'] as const).filter((scope) => !scopes.includes(scope));
      ensure(missing.length === 0, `The key lacks these scopes: ${missing.join(', ')}.`);
    },
  },
  {
    name: 'agents',
    shows: 'agents and attachments are stored',
    look: "The api function's log, and its access to the table.",
    essential: true,
    async run({ client, parent, child, model, signal }) {
      await client.agents.put(child, { instructions: 'Answer every message with the one word OK.', model }, { signal });
      const tools = [{ type: 'deliverables' as const }];
      await client.agents.put(parent, { instructions: PARENT_INSTRUCTIONS, model, tools }, { signal });
      for (const sessionMode of ['shared', 'isolated'] as const) {
        const attachment = { target: child, description: 'Made by "subthread verify".', sessionMode };
        await client.attachments.put(parent, sessionMode, attachment, { signal });
      }
    },
  },
  {
    name: 'shared',
    shows: 'a shared session remembers',
    look: `${WORKER} If the run failed, the model's key and access; --model offline/echo leaves the model out.`,
    essential: true,
    async run(fixture) {
      const [sameSession, remembered] = await askTwice(fixture, 'shared');
      ensure(sameSession, 'Two calls got two sessions.');
      ensure(remembered, "The second call's model request lacks the first call.");
    },
  },
  {
    name: 'isolated',
    shows: 'an isolated session does not',
    look: WORKER,
    async run(fixture) {
      const [sameSession, remembered] = await askTwice(fixture, 'isolated');
      ensure(!sameSession, 'Two calls got one session.');
      ensure(!remembered, "The second call's model request holds the first call.");
    },
  },
  {
    name: 'order',
    shows: 'runs are worked in the order sent',
    look: "The dead-letter queue, and the worker function's log.",
    async run(fixture) {
      const { client, thread, signal } = fixture;
      const sent: Run[] = [];
      for (const prompt of ['One.', 'Two.', 'Three.']) {
        sent.push(await client.runs.start(ask(fixture, 'shared', prompt), { signal }));
      }
      const ended = await Promise.all(sent.map(({ id }) => client.runs.wait(thread, id, { signal })));
      const turns = ended.map((run) => completed(run).session.turn).join(', ');
      ensure(turns === '3, 4, 5', `They took the turns ${turns}, not 3, 4, 5.`);
    },
  },
  {
    name: 'retry',
    shows: 'a repeated request makes one run',
    look: 'Any proxy or CDN before the API, which must pass the Idempotency-Key header on.',
    async run(fixture) {
      const { client, signal } = fixture;
      const send = (prompt: string): Promise<Run> =>
        client.delegate(ask(fixture, 'isolated', prompt), { idempotencyKey: 'verify', signal });
      const [first, second] = await Promise.all([send('Only once.'), send('Only once.')]);
      ensure(completed(first).id === second.id, `One key made the runs ${first.id} and ${second.id}.`);
      const refusal = await send('Another body.').catch((error) => error);
      if (refusal instanceof SubthreadError && refusal.code === 'idempotency_key_reused') return;
      throw refusal instanceof Error ? refusal : new CheckFailed('The key was accepted with another body.');
    },
  },
  {
    name: 'stream',
    shows: "a run's events arrive, from started to ended",
    look: "The stream function's log, and any proxy before the API, which must let event streams through.",
    async run(fixture) {
      const { client, signal } = fixture;
      const types = new Set<string>();
      const onEvent = ({ type }: { type: string }): unknown => !type.endsWith('delta') && types.add(type);
      completed(await client.delegate(ask(fixture, 'isolated', 'Stream it.'), { onEvent, signal }));
      const seen = [...types].join(', ');
      ensure(seen === 'started, step, ended', `The events were ${seen}.`);
    },
  },
  {
    name: 'files',
    shows: 'a file comes back unchanged in an export',
    look: 'The logs of the api, worker and stream functions, and their access to the bucket and its key.',
    async run(fixture) {
      const { client, thread, signal } = fixture;
      const file = { name: 'note.txt', mediaType: 'text/plain', data: Buffer.from('Grüße, 世界').toString('base64') };
      completed(await client.delegate({ ...ask(fixture, 'isolated', 'A file.'), files: [file] }, { signal }));
      let found = false;
      for await (const line of client.threads.export(thread, { signal })) {
        found ||= line.type === 'file' && line.file.data === file.data;
      }
      ensure(found, 'The export lacks the file, or has other bytes for it.');
    },
  },
  {
    name: 'tool',
    shows: 'a hosted parent calls a tool',
    look: TOOL_USE,
    run: (fixture) => haveParentCall(fixture, 'write_deliverable', { name: 'word.txt', content: WORD }),
  },
  {
    name: 'sub-agent',
    shows: 'a hosted parent calls a sub-agent',
    look: `${TOOL_USE} Then the worker function's log, and its access to the queue.`,
    async run(fixture) {
      const { client, thread, signal } = fixture;
      const { id } = await haveParentCall(fixture, 'isolated', { prompt: 'Say OK.' });
      const children = await client.runs.list(thread, { parentRun: id, signal }).all();
      ensure(
        children.some(({ status }) => status === 'completed'),
        'No run of the sub-agent completed.',
      );
    },
  },
];

export function cleanUp({ parent, child, thread }: Omit<Fixture, 'signal'>): Check {
  return {
    name: 'clean-up',
    shows: 'the test thread and agents are deleted',
    look: `The api function's log. Delete the thread ${thread} and the agents ${parent} and ${child} yourself.`,
    async run({ client, signal }) {
      const unlessMissing = (error: unknown): void => {
        if (!(error instanceof SubthreadError && /^(thread|agent)_not_found$/.test(error.code))) throw error;
      };
      await client.threads.delete(thread, { signal }).catch(unlessMissing);
      for (const agent of [parent, child]) await client.agents.delete(agent, { signal }).catch(unlessMissing);
      ensure(!(await client.threads.get(thread, { signal }).catch(unlessMissing)), 'The thread is still served.');
    },
  };
}
