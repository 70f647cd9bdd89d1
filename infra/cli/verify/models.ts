import type { Run, RunOptions } from '../../../shared/client/index.ts';
import { ask, type Check, completed, ensure, type Fixture, WORD } from './check.ts';

/** Has the hosted parent make a call, and then read its result in a second request. */
async function haveParentCall(
  { client, thread, parent, signal }: Fixture,
  tool: string,
  input: object,
  options?: RunOptions,
): Promise<Run> {
  const prompt = `Use the tool "${tool}".\n/call ${tool} ${JSON.stringify(input)}`;
  // A run with a secret makes the worker read the header key.
  const message = { thread, agent: parent, prompt, secrets: { unused: 'made-by-verify' } };
  const run = completed(await client.sendMessage(message, { ...options, signal }));
  const results: { output: string; isError: boolean }[] = [];
  for await (const event of client.runs.events(thread, run.id, { signal })) {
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

const ANSWER_SCHEMA = {
  type: 'object',
  properties: { answer: { type: 'string' } },
  required: ['answer'],
  additionalProperties: false,
};

export const MODEL_CHECKS: Check[] = [
  {
    name: 'schema',
    shows: 'an answer fits its schema',
    look: 'Whether the model, and any proxy before it, can give structured output.',
    async run(fixture) {
      const asked = { ...ask(fixture, 'isolated', 'Put the word in "answer".'), outputSchema: ANSWER_SCHEMA };
      const { object } = completed(await fixture.client.delegate(asked, { signal: fixture.signal }));
      ensure(typeof Object(object).answer === 'string', `The run's object is ${JSON.stringify(object)}.`);
    },
  },
  {
    name: 'tool',
    shows: 'a hosted parent calls a tool',
    look: `${TOOL_USE} Then the worker function's access to the header key.`,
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
  {
    name: 'tree',
    shows: "one stream has a parent's events and its child's",
    look: "The stream function's log, and any proxy before the API, which must pass the query on.",
    needs: 'sub-agent',
    async run({ client, thread, signal }) {
      const runs = await client.runs.list(thread, { signal }).all();
      const child = runs.find(({ parentRun }) => parentRun);
      ensure(child?.parentRun, "The thread's runs lack the sub-agent's.");
      const ended: string[] = [];
      for await (const event of client.runs.events(thread, child.parentRun, { tree: true, signal })) {
        if (event.type === 'ended') ended.push(event.runId);
      }
      ensure(ended.includes(child.id), "The stream lacks the child's end.");
    },
  },
  {
    name: 'pause',
    shows: 'a run pauses, says so on an open stream, and goes on when answered',
    look: 'Any proxy or CDN before the API, which must not buffer event streams. Then the logs of the api and worker functions.',
    needs: 'tool',
    // The run cannot end until its stream has delivered an event, so a stream that is buffered fails here.
    run: (fixture) =>
      haveParentCall(fixture, 'ask_person', { question: 'Which word?' }, { onPending: () => ({ output: WORD }) }),
  },
];
