import { describe, expect, test } from 'vitest';
import { onEachServer } from './rig/live.ts';
import { filler } from './scenes.ts';

const note = (name: string, text: string) => `Note ${name}: ${text}\nReply with the word OK.`;
/** About 100 tokens. Turns that get summarised hold prose, because a small model copies mere filler without end. */
const STORY =
  'The harbour town depended on its lighthouse, which stood on a rock beyond the breakwater. Every evening the keeper ' +
  'climbed the stairs, cleaned the lens and lit the lamp, and every morning he wrote the weather in his book. In the ' +
  'winter of the great storm the supply boat could not land for three weeks, so he burned his own furniture to keep ' +
  'warm and saved the oil for the light. No ship was lost that year, and the town gave him a silver watch.\n';
const BRIEF = { limits: { maxOutputTokens: 80 } };

describe('a history that outgrows the window of a server that contextTokens does not fit', () => {
  const window = 1_024;

  onEachServer(window, (live) => {
    async function overfill() {
      const helper = await live.world.hire(BRIEF);
      const first = await helper.ask(note('alpha', STORY.repeat(5)));
      return { helper, first, ...(await helper.ask(note('beta', filler(560)))) };
    }

    if (live.server === 'llama.cpp') {
      test('is refused, summarised and sent again', async () => {
        const { helper, run, exchanges } = await overfill();

        expect(exchanges[0].reply).toMatchObject({ status: 400, body: expect.stringContaining('exceed_context_size') });
        expect(run).toMatchObject({ error: null, session: { turn: 2, turnsSent: 0, turnsSummarized: 1 } });
        const { summary } = (await helper.timeline(run)).find(({ type }) => type === 'compacted');
        expect(exchanges.at(-1).request).toContain(JSON.stringify(summary).slice(1, -1));
      });
    } else {
      // The docs tell users of Ollama to set contextTokens because of this. If it fails, Ollama has changed.
      test('is cut by the server, with no error', async () => {
        const { first, run, exchanges } = await overfill();

        expect(exchanges.map(({ reply }) => reply.status)).toEqual([200]);
        expect(exchanges[0].request).toContain('Note alpha');
        expect(run.session).toMatchObject({ turnsSent: 1, turnsSummarized: 0 });
        expect(run.usage.inputTokens).toBeLessThan(first.run.usage.inputTokens + 560);
      });
    }
  });
});

describe('a history that outgrows contextTokens', () => {
  const contextTokens = 2_000;

  // The two notes together fit neither the budget nor the window.
  onEachServer(2_048, (live) => {
    test('is summarised by the model, so that the server has nothing to refuse or cut', async () => {
      const { hire, tokensOf, textOf } = live.world;
      const helper = await hire({ ...BRIEF, contextTokens });
      await helper.ask(note('alpha', STORY.repeat(8)));
      const { run, exchanges } = await helper.ask(note('beta', filler(1_240)));

      expect(run).toMatchObject({ error: null, session: { turn: 2, turnsSent: 0, turnsSummarized: 1 } });
      for (const exchange of exchanges) expect(tokensOf(exchange).inputTokens).toBeLessThanOrEqual(contextTokens);

      const { summary } = (await helper.timeline(run)).find(({ type }) => type === 'compacted');
      expect(exchanges[0].request).toContain('Note alpha');
      expect(summary).toContain(textOf(exchanges.at(-2)).trim().slice(0, 20));
      expect(exchanges.at(-1).request).toContain(JSON.stringify(summary).slice(1, -1));
    });
  });
});
