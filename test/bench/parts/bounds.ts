import { setTimeout as sleep } from 'node:timers/promises';
import { SubthreadClient } from '../../../shared/client/index.ts';
import { startToolServer } from '../../support/tool-server.ts';
import { atMost, type Figure, type Findings, show } from '../report/figure.ts';
import { inOrder, mean, range } from '../report/statistics.ts';
import { startService } from '../rig/dev.ts';
import { type Metered, startMetered, writesWithDeliverables } from '../rig/metered.ts';
import { hire } from '../rig/subthread.ts';

/** Those of `subthread dev`. */
const WORKERS = 64;
const SMALL_CONTEXT_TOKENS = 8_000;

const callsTo = (name: string, count: number) => range(1, count).map(() => ({ name, input: { prompt: 'child' } }));

async function cancelHungTree(children: number): Promise<Figure[]> {
  await using owned = new AsyncDisposableStack();
  const service = owned.use(
    await startService(({ prompt }) => ({
      calls: prompt === 'child' ? [{ name: 'hang', input: {} }] : callsTo('isolated', children),
    })),
  );
  const tools = owned.adopt(await startToolServer(), ({ close }) => close());
  const hang = tools.tool('hang', () => new Promise(() => {}));
  const dev = await service.start();
  await hire(dev, { tools: [hang.config] });
  const client = new SubthreadClient(dev);

  const { id, thread } = await client.runs.start({ thread: 'hung', agent: 'boss', prompt: 'go' });
  const busy = Math.min(children, WORKERS);
  while (hang.calls.length < busy || (await client.runs.get(thread, id)).status !== 'waiting') await sleep(100);
  const callsSoFar = (): number => hang.calls.length + service.provider.totals.requests;
  const [askedAt, callsBefore] = [Date.now(), callsSoFar()];
  await client.runs.cancel(thread, id);
  await client.runs.wait(thread, id);
  // The runs' own times are used, so that reading a hundred of them is no part of the figure.
  const ended = await inOrder(await client.runs.list(thread).all(), (run) => client.runs.wait(thread, run.id));
  const cancelled = ended.filter(({ status }) => status === 'cancelled');
  if (cancelled.length !== children + 1) throw new Error(`${cancelled.length} of ${children + 1} runs were cancelled`);
  const seconds = (Math.max(...cancelled.map(({ endedAt }) => Date.parse(endedAt))) - askedAt) / 1000;
  return [
    atMost('A cancel ends a tree of 100 hung children, with every worker busy', seconds, { limit: 5, unit: ' s' }),
    atMost('Model and tool calls begun after that cancel', callsSoFar() - callsBefore, { limit: 0 }),
  ];
}

/** Nobody polls the run meanwhile, so these are the service's own reads. */
async function readsForEachChild({ stack, model, count }: Metered, attachment: string, children: number) {
  const answered = Promise.withResolvers<number>();
  model.reply = ({ prompt, results }) => {
    if (prompt === 'child') return 'ok';
    if (results.length === 0) return { calls: callsTo(attachment, children) };
    answered.resolve(results.filter(({ text }) => text.includes('"completed"')).length);
    return 'done';
  };
  const client = new SubthreadClient(stack);
  const thread = `${attachment}-${children}`;
  const started = () => client.runs.start({ thread, agent: 'boss', prompt: 'go' });
  const { read } = await count(() => Promise.all([started(), answered.promise]));
  if ((await answered.promise) !== children) throw new Error(`Not all of ${children} children completed`);
  const { items } = (await stack.call('GET', `/v1/threads/${thread}/runs?limit=1`)).body;
  await client.runs.wait(thread, items[0].id);
  return read / children;
}

function ratio(name: string, [early, late]: number[]): Figure {
  const figure = atMost(name, late / early, { limit: 1.3, unit: '×' });
  return { ...figure, result: `${figure.result} (${show(late)} against ${show(early)})` };
}

export async function measure({ quick }: { quick: boolean }): Promise<Findings> {
  const [children, turns] = quick ? [20, 12] : [100, 60];
  const figures = await cancelHungTree(children);

  await using metered = await startMetered();
  await hire(metered.stack);
  for (const attachment of ['shared', 'isolated']) {
    const reads = await inOrder([10, children], (count) => readsForEachChild(metered, attachment, count));
    figures.push(ratio(`Read units a child, with 100 ${attachment} children against 10`, reads));
  }
  for (const contextTokens of [undefined, SMALL_CONTEXT_TOKENS]) {
    const writes = await writesWithDeliverables(metered, { turns, contextTokens });
    const context = contextTokens ? `\`contextTokens\` ${show(contextTokens)}` : 'the default context';
    // Only some turns compact, so one turn alone would be a matter of luck.
    const means = [writes.slice(1, 10), writes.slice(-9)].map(mean);
    figures.push(ratio(`Write units a turn with 10 new deliverables, turns 52–60 against 2–10, ${context}`, means));
  }
  return { figures };
}
