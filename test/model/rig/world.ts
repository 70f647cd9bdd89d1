import { expect } from 'vitest';
import { type AgentInput, type Run, type RunOptions, SubthreadClient } from '../../../shared/client/index.ts';
import { sum } from '../../bench/capacity/size.ts';
import { startTestStack } from '../../support/stack.ts';
import { startToolServer } from '../../support/tool-server.ts';
import { type Exchange, startTap, type Upstream } from './tap.ts';
import { MODEL } from './weights.ts';
import { eventsOf, WIRES, type WireName } from './wires.ts';

export type World = Awaited<ReturnType<typeof startWorld>>;

/** A stack that speaks one wire format to `upstream`, through a tap. */
export async function startWorld(wireName: WireName, upstream: Upstream) {
  const wire = WIRES[wireName];
  const tap = await startTap(upstream);
  const tools = await startToolServer();
  const stack = await startTestStack({ env: { ...wire.env(tap.url), SUBTHREAD_MODEL: `${wire.provider}/${MODEL}` } });
  const client = new SubthreadClient(stack);

  const textOf = ({ reply }: Exchange): string => eventsOf(reply.body).map(wire.text).join('');
  const tokensOf = ({ reply }: Exchange) => wire.tokens(eventsOf(reply.body));

  /** Every request went to this format's route, and the run's usage is the sum of the server's own counts. */
  function checkUsage(run: Run, exchanges: Exchange[]): void {
    for (const { path } of exchanges) expect(path).toBe(wire.path);
    // A reply that was broken off has no count, and the stack's estimate stands in for it.
    if (run.status === 'cancelled' || exchanges.some(({ hungUp }) => hungUp)) return;
    const counts = exchanges.filter(({ reply }) => reply.status === 200).map(tokensOf);
    for (const field of ['inputTokens', 'cachedInputTokens', 'outputTokens']) {
      expect((run.treeUsage ?? run.usage)[field], field).toBe(sum(counts.map((tokens) => tokens[field])));
    }
  }

  async function watch(start: () => Promise<Run>) {
    const from = tap.exchanges.length;
    const run = await start();
    const exchanges = tap.exchanges.slice(from);
    checkUsage(run, exchanges);
    return { run, exchanges };
  }

  return {
    client,
    tools,
    /** All since the list was last emptied. */
    exchanges: tap.exchanges,
    textOf,
    tokensOf,
    model: (id: string) => `${wire.provider}/${id}`,

    /** A new thread, and a parent that has `helper` attached under the id `attachment`. */
    async hire(
      helper: AgentInput = {},
      { sessionMode = 'shared', attachment = 'helper', description = 'Helps.', parent = {} } = {},
    ) {
      const thread = crypto.randomUUID();
      const [boss, target] = [`boss-${thread}`, `helper-${thread}`];
      const defaults = {
        instructions: 'Answer in one short sentence.',
        temperature: 0,
        limits: { maxOutputTokens: 60, maxSteps: 4 },
      };
      await client.agents.put(boss, { ...defaults, ...parent });
      await client.agents.put(target, { ...defaults, ...helper });
      await client.attachments.put(boss, attachment, { target, description, sessionMode });
      const timeline = (run: Run) => Array.fromAsync(client.sessions.timeline(thread, run.session.id, { run: run.id }));
      return {
        thread,
        ask: (prompt: string, more = {}, options?: RunOptions) =>
          watch(() => client.delegate({ thread, parent: boss, attachment, prompt, ...more }, options)),
        askParent: (prompt: string) => watch(() => client.sendMessage({ thread, agent: boss, prompt })),
        timeline,
        /** Those of all the run's steps, as one text. */
        warnings: async (run: Run) => (await timeline(run)).flatMap((entry) => entry.warnings ?? []).join('\n'),
      };
    },

    async close() {
      await stack.stop();
      tools.close();
      await tap.close();
    },
  };
}
