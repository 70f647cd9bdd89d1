import { expect, test } from 'vitest';
import { onEachServer } from './rig/live.ts';
import { weatherTool } from './scenes.ts';

const SECRET = 'zarquon';
const TELL = `The code word is ${SECRET}. Please confirm.`;
const ASK = 'What is the code word?';
const ESSAY = 'Write a long essay on the history of shipbuilding, in ten chapters.';

onEachServer(1_024, (live) => {
  test('a shared child is sent its earlier turn, and the server reads it', async () => {
    const { hire, textOf } = live.world;
    const helper = await hire();
    const first = await helper.ask(TELL);
    const { run, exchanges } = await helper.ask(ASK);

    expect(run).toMatchObject({ status: 'completed', session: { turn: 2, resumed: true, turnsSent: 1 } });
    expect(run.output).toBe(textOf(exchanges[0]));
    for (const text of [TELL, first.run.output, ASK]) expect(exchanges[0].request).toContain(JSON.stringify(text));
    expect(run.usage.inputTokens).toBeGreaterThan(first.run.usage.inputTokens + first.run.usage.outputTokens);
    // Ollama has a prompt cache too, but does not report its hits.
    if (live.server === 'llama.cpp')
      expect(run.usage.cachedInputTokens).toBeGreaterThanOrEqual(first.run.usage.inputTokens);
  });

  test('an isolated child is sent the same request whatever came before', async () => {
    const helper = await live.world.hire({}, { sessionMode: 'isolated' });
    const before = await helper.ask(ASK);
    await helper.ask(TELL);
    const { run, exchanges } = await helper.ask(ASK);

    expect(run.session).toMatchObject({ turn: 1, resumed: false, reason: 'isolated', turnsSent: 0 });
    expect(exchanges[0].request).not.toContain(SECRET);
    expect(run.usage.inputTokens).toBe(before.run.usage.inputTokens);
    expect(run.output).not.toContain(SECRET);
  });

  test("a hosted parent delegates, reads the child's answer, and leaves the child remembering", async () => {
    const { hire, client } = live.world;
    const team = await hire(
      {},
      {
        attachment: 'geographer',
        description: 'Answers questions about geography.',
        parent: {
          instructions: 'Pass every question to the geographer tool.',
          limits: { maxOutputTokens: 100, maxSteps: 4 },
        },
      },
    );
    const { run, exchanges } = await team.askParent('Ask the geographer: what is the capital of Peru?');
    const children = await Array.fromAsync(client.runs.list(team.thread, { parentRun: run.id }));

    expect(run.status).toBe('completed');
    expect(children[0]).toMatchObject({ attachment: 'geographer', status: 'completed', session: { turn: 1 } });
    const result = (await team.timeline(run)).find(({ type }) => type === 'tool_result');
    expect(result).toMatchObject({ isError: false, output: expect.stringContaining(children[0].output) });
    expect(exchanges.at(-1).request).toContain(JSON.stringify(result.output));

    const next = await team.ask('And of Chile?');
    expect(next.run.session).toMatchObject({ id: children[0].session.id, turnsSent: children.length });
  });

  test('an outputSchema does not keep the model from calling a tool first', async () => {
    const weather = weatherTool(live.world);
    const outputSchema = { type: 'object', properties: { degrees: { type: 'number' } }, required: ['degrees'] };
    const helper = await live.world.hire({
      instructions: '',
      tools: [weather.config],
      limits: { maxOutputTokens: 60, maxSteps: 6 },
    });
    const { run } = await helper.ask('What is the weather in Oslo?', { outputSchema });

    expect(weather.calls[0]?.body).toEqual({ city: 'Oslo' });
    if (run.status === 'completed') expect(run.object).toMatchObject({ degrees: expect.any(Number) });
    else expect(run.error?.code).toBe('output_invalid');
  });

  test('deltas arrive while the server is still writing, and add up to the start of the output', async () => {
    const { hire, exchanges, textOf } = live.world;
    const helper = await hire({ instructions: '', limits: { maxOutputTokens: 60 } });
    let draft = '';
    let sentAtFirstDelta: string;
    const onEvent = (event) => {
      if (event.type !== 'delta') return;
      sentAtFirstDelta ??= textOf(exchanges[0]);
      draft = draft.slice(0, event.offset) + event.text;
    };
    const { run } = await helper.ask(ESSAY, {}, { onEvent });

    expect(run.output).toBe(textOf(exchanges[0]));
    expect(draft).not.toBe('');
    expect(run.output.slice(0, draft.length)).toBe(draft);
    expect(sentAtFirstDelta.length).toBeLessThan(run.output.length);
  });

  test('a cancel hangs up on the server, which then takes the cut-off turn as history', async () => {
    const { hire, client } = live.world;
    const helper = await hire({ instructions: '', limits: { maxOutputTokens: 800 } });
    let id: string;
    let cancel: Promise<unknown>;
    const { run, exchanges } = await helper.ask(
      ESSAY,
      {},
      {
        onStart: (started) => {
          id = started.id;
        },
        onEvent({ type }) {
          if (type === 'delta') cancel ??= client.runs.cancel(helper.thread, id);
        },
      },
    );
    await cancel;

    expect(run).toMatchObject({
      status: 'cancelled',
      output: expect.stringMatching(/\S/),
      session: { remembered: true },
    });
    await expect.poll(() => exchanges[0].hungUp, { timeout: 20_000 }).toBe(true);

    await client.agents.patch(run.agent, { limits: { maxOutputTokens: 5 } });
    const next = await helper.ask('Say hello.');
    expect(next.exchanges.map(({ reply }) => reply.status)).toEqual([200]);
    expect(next.run).toMatchObject({ error: null, session: { turnsSent: 1 } });
    expect(next.exchanges[0].request).toContain(JSON.stringify(run.output).slice(1, -1));
  });
});
