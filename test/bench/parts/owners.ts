import { createEmulatorClients } from '../../../infra/local/emulator-clients.ts';
import { SubthreadClient } from '../../../shared/client/index.ts';
import { createServices } from '../../../shared/runtime/services.ts';
import { atMost, type Findings, show } from '../report/figure.ts';
import { inOrder, median, range } from '../report/statistics.ts';
import { startMetered } from '../rig/metered.ts';

const THREADS_EACH = 20;

export async function measure({ quick }: { quick: boolean }): Promise<Findings> {
  const [few, many] = quick ? [100, 1_000] : [1_000, 10_000];
  await using metered = await startMetered();
  const { stack, tableUrl, count } = metered;
  const client = new SubthreadClient(stack);
  const settings = { ...stack.settings, endpoints: { ...stack.settings.endpoints, dynamodb: tableUrl } };
  const clients = createEmulatorClients(settings, new AbortController().signal);
  const { threads } = createServices(settings, { clients }).deployment.workspace('default');

  /** Writes threads past the counting proxy. Owners take turns, so that each one's are spread among the others'. */
  function fill(from: number, to: number): Promise<unknown> {
    const owners = range(from / THREADS_EACH + 1, to / THREADS_EACH).map((number) => `user-${number}`);
    const create = (owner: string, turn: number) => threads.create(`${owner}-${turn}`, { owner, title: 'An order' });
    return inOrder(range(1, THREADS_EACH), (turn) => inOrder(owners, (owner) => create(owner, turn)));
  }
  async function list(): Promise<void> {
    const { length } = await client.threads.list({ owner: 'user-1' }).all();
    if (length !== THREADS_EACH) throw new Error(`The owner has ${THREADS_EACH} threads, and ${length} were listed`);
  }
  await fill(0, few);
  const amongFew = await count(list);
  await fill(few, many);
  const amongMany = await count(list);

  const input = { scopes: ['run' as const], owner: 'user-1', agents: ['boss'], expiresInSeconds: 3_600 };
  const mints = await inOrder(range(1, 5), () => count(() => client.keys.create(input)));
  const [write, read] = (['write', 'read'] as const).map((kind) => show(median(mints.map((units) => units[kind]))));
  const name = `Read units of one owner's ${THREADS_EACH} threads, among 10,000 against 1,000`;
  const listing = atMost(name, amongMany.read / amongFew.read, { limit: 1.5, unit: '×' });
  return {
    figures: [
      { ...listing, result: `${listing.result} (${show(amongMany.read)} units)` },
      { name: 'Units to mint an owner key that expires', result: `${write} written, ${read} read` },
    ],
  };
}
