import { createJanitorHandler } from '../../../functions/janitor/handler.ts';
import { createEmulatorClients } from '../../../infra/local/emulator-clients.ts';
import { DAY_MS, dayOf } from '../../../shared/runtime/days.ts';
import { createServices } from '../../../shared/runtime/services.ts';
import { NO_USAGE } from '../../../shared/session/entries.ts';
import { runId } from '../../../shared/session/key.ts';
import { atMost, type Figure, type Findings, show } from '../report/figure.ts';
import { inOrder, median, range } from '../report/statistics.ts';
import { type Metered, startMetered } from '../rig/metered.ts';
import { promptOf, replyTo } from '../rig/prose.ts';
import { hire } from '../rig/subthread.ts';

const DAYS = 30;
const FAILED_TODAY = 10;
const AT_ONCE = 10;

function janitorPass({ stack }: Metered): Promise<void> {
  const services = createServices(stack.settings, { clients: stack.clients });
  return createJanitorHandler(services)({}, { getRemainingTimeInMillis: () => 60_000 });
}

/**
 * Stores ended runs with the worker's own writes, but no logs, evenly over the last 30 days. They are of two agents,
 * and every second thread of ten runs has an owner of its own. One in twenty fails, but today only `failedToday` do.
 */
async function fill({ stack, tableUrl }: Metered, runs: number, { failedToday = 0, hour = 0 }): Promise<void> {
  const settings = { ...stack.settings, endpoints: { ...stack.settings.endpoints, dynamodb: tableUrl } };
  const today = Date.parse(dayOf(Date.now())) + hour * 3_600_000;
  let at = 0;
  const clients = createEmulatorClients(settings, new AbortController().signal);
  const workspace = createServices(settings, { clients, now: () => at }).deployment.workspace('default');
  let toFail = failedToday;
  for (const number of range(0, runs / AT_ONCE - 1)) {
    at = today - (DAYS - 1 - Math.floor((number * AT_ONCE * DAYS) / runs)) * DAY_MS;
    const owner = number % 2 ? `owner-${runs}-${number}` : undefined;
    const { thread } = await workspace.threads.use(`t-${runs}-${number}`, { owner }, {});
    const account = owner && (await workspace.accounts.ensure(owner, async () => ({ since: at })));
    const store = workspace.thread(thread);
    const writes = range(1, AT_ONCE).map(async (index) => {
      const agent = index % 2 ? 'boss' : 'helper';
      const fails = at === today ? toFail-- > 0 : (number * AT_ONCE + index) % 20 === 0;
      const head = { id: runId(thread.inner, String(index)), session: 's', owner, account };
      const run = await store.runs.create(head, { kind: 'message', agent, mode: 'root', prompt: 'Go.' }, { dueAt: at });
      const usage = { ...NO_USAGE, inputTokens: 100, outputTokens: 10 };
      await workspace.usage.count(thread, run, { at, byModel: [{ model: 'openai/instant', usage }] });
      await store.runs.finish(run.id, fails ? 'failed' : 'completed', 2);
    });
    await Promise.all(writes);
  }
}

async function listCosts(quick: boolean): Promise<Figure[]> {
  await using metered = await startMetered();
  const { stack, count } = metered;
  const [few, many] = quick ? [300, 900] : [1_000, 10_000];
  const since = dayOf(Date.now() - (DAYS - 1) * DAY_MS);
  const lists = [
    ["today's failed runs", `/v1/runs?status=failed&since=${dayOf(Date.now())}`, FAILED_TODAY],
    ['the newest 50 runs', '/v1/runs?limit=50', 50],
    ["a month's usage by day and agent", `/v1/usage?since=${since}&groupBy=day,agent&limit=100`, DAYS * 2],
    ["one owner's usage in a month", `/v1/usage?since=${since}&owner=owner-${few}-1`, 1],
  ] as const;
  const costs = await inOrder([few, many - few], async (runs) => {
    // The janitor is done with the days of the first fill, so the second must come later in each of them.
    await fill(metered, runs, runs === few ? { failedToday: FAILED_TODAY } : { hour: 1 });
    await janitorPass(metered);
    return inOrder([...lists], async ([name, path, length]) => {
      const { read } = await count(async () => {
        const { items } = (await stack.call('GET', path)).body;
        if (items.length !== length) throw new Error(`Listing ${name} gave ${items.length} items, not ${length}`);
      });
      return read;
    });
  });
  const [total] = (await stack.call('GET', '/v1/usage')).body.items;
  if (total.runs !== many) throw new Error(`Usage counts ${total.runs} of ${many} runs`);
  return lists.map(([name], index) => {
    const [before, after] = costs.map((reads) => reads[index]);
    const figure = atMost(`Read units of ${name}, among 10,000 runs against 1,000`, after / before, {
      limit: 1.5,
      unit: '×',
    });
    return { ...figure, result: `${figure.result} (${show(after)} units)` };
  });
}

/** An owner key's messages to a warm session, with `dailyTokens`, and the janitor's pass that adds them up. */
async function writeCosts(quick: boolean): Promise<Figure[]> {
  await using metered = await startMetered({ SUBTHREAD_OVERDUE_SECONDS: '120' });
  const { stack, model, count } = metered;
  await hire(stack);
  model.reply = () => replyTo(1);
  const minted = { scopes: ['run'], owner: crypto.randomUUID(), agents: ['helper'], dailyTokens: 1e9 };
  const { key } = (await stack.call('POST', '/v1/keys', minted)).body;
  const thread = (await stack.call('POST', '/v1/threads', {}, { key })).body.id;
  const send = async (turn: number): Promise<void> => {
    const headers = { 'Idempotency-Key': crypto.randomUUID() };
    const input = { agent: 'helper', prompt: promptOf(turn) };
    const { body } = await stack.call('POST', `/v1/threads/${thread}/messages?wait=25`, input, { key, headers });
    if (body.status !== 'completed') throw new Error(`The message did not complete: ${JSON.stringify(body)}`);
  };
  const turns = await inOrder(range(1, quick ? 10 : 30), (turn) => count(() => send(turn)));
  const pass = await count(() => janitorPass(metered));
  return [
    atMost("Write units of an owner key's run, warm, with `dailyTokens`", median(turns.map(({ write }) => write)), {
      limit: 11,
    }),
    {
      name: `Units of the janitor's pass after ${turns.length} such runs`,
      result: `${show(pass.write)} written, ${show(pass.read)} read`,
    },
  ];
}

export async function measure({ quick }: { quick: boolean }): Promise<Findings> {
  return { figures: [...(await writeCosts(quick)), ...(await listCosts(quick))] };
}
