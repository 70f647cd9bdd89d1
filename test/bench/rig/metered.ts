import { setTimeout as sleep } from 'node:timers/promises';
import { startDynalite } from '../../../infra/local/dynalite.ts';
import { startProvider } from '../../support/providers/index.ts';
import { startTestStack } from '../../support/stack.ts';
import { startCountingProxy } from '../capacity/proxy.ts';
import { unitsOf } from '../report/prices.ts';
import { inOrder, range } from '../report/statistics.ts';
import { temporaryFolder } from './folder.ts';
import { prose } from './prose.ts';
import { delegate, hire } from './subthread.ts';

export type Metered = Awaited<ReturnType<typeof startMetered>>;

/** The embedded stack in this process, with a stand-in for its model and the counting proxy before its table. */
export async function startMetered(settings: Record<string, string> = {}) {
  await using parts = new AsyncDisposableStack();
  const { path } = parts.use(await temporaryFolder());
  const dynamodb = parts.adopt(await startDynalite(path, 'subthread'), ({ close }) => close());
  const proxy = parts.adopt(await startCountingProxy(dynamodb.url), ({ close }) => close());
  const model = parts.adopt(await startProvider('openai', { record: false }), ({ close }) => close());
  const env = { ...model.env, ...settings, SUBTHREAD_MODEL: model.model, SUBTHREAD_DYNAMODB_URL: proxy.url };
  const stack = parts.adopt(await startTestStack({ env }), ({ stop }) => stop());
  // Its passes belong to the idle bill.
  await stack.janitor.pause();

  const owned = parts.move();
  return {
    stack,
    model,
    /** The table itself, for writes that are not to be counted. */
    tableUrl: dynamodb.url,
    /** The units that `work` is billed, with the requests that are still under way when it ends. */
    async count(work: () => Promise<unknown>) {
      proxy.take();
      await work();
      do await sleep(20);
      while (proxy.busy > 0);
      return unitsOf(proxy.take());
    },
    [Symbol.asyncDispose]: () => owned.disposeAsync(),
  };
}

/** The write units of each turn of a new shared session, whose agent saves 10 deliverables of new names in every turn. */
export async function writesWithDeliverables(
  { stack, model, count }: Metered,
  { turns, contextTokens }: { turns: number; contextTokens?: number },
): Promise<number[]> {
  await hire(stack, { tools: [{ type: 'deliverables' }], contextTokens });
  model.reply = ({ tools, results, prompt }) => {
    if (tools.length === 0) return prose(0, 0, 600);
    if (results.length > 0) return 'Saved.';
    const turn = Number(prompt.match(/\d+$/));
    const files = range(1, 10).map((at) => ({ name: `part-${turn}-${at}.md`, content: prose(turn, at * 100, 100) }));
    return { calls: files.map((input) => ({ name: 'write_deliverable', input })) };
  };
  const thread = crypto.randomUUID();
  return inOrder(range(1, turns), async (turn) => (await count(() => delegate(stack, thread, `Part ${turn}`))).write);
}
