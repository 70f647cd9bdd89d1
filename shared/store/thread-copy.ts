/** Fills a fork from its source. Every write is the same each time, so several workers may do it, and any may die. */
import { type Cut, lastEntries, withoutCuts } from '../session/cut.ts';
import { deliveredBy, type Entry } from '../session/entries.ts';
import { fold } from '../session/fold.ts';
import { EMPTY_SESSION } from '../session/state.ts';
import type { Backend } from './backend.ts';
import { undefinedIfMissing } from './bucket.ts';
import { LostSourceError } from './errors.ts';
import { all, list } from './listing.ts';
import type { SessionLog } from './log.ts';
import { partitions } from './partitions.ts';
import { RUN_PREFIX, type RunItem } from './runs.ts';
import { SESSION_PREFIX } from './sessions.ts';
import type { Key } from './table.ts';
import type { ThreadStore } from './thread-store.ts';
import { type StoredUpload, UPLOAD_PREFIX } from './uploads.ts';

const AT_ONCE = 8;
/** One batch of DynamoDB's. An entry may be large, so no more are held in memory. */
const ENTRIES_AT_ONCE = 25;

/** What a final run's copy has. All else would have it counted, listed or announced a second time. */
const RUN_FIELDS = [
  ...['v', 'sk', 'lsk', 'session', 'attachment', 'parentRun', 'parentSession', 'status', 'createdAt', 'endedAt'],
  ...['owner', 'json', 'br', 'blob', 'outline'],
];

interface Copying {
  backend: Backend;
  from: ThreadStore;
  to: ThreadStore;
  /** False once the fork is whole or gone. */
  isWanted(): Promise<boolean>;
}

interface Copy extends Copying {
  /** The names of the objects that the copied entries and runs refer to. */
  objects: Set<string>;
}

async function forEach<Value>(values: Iterable<Value>, work: (value: Value) => Promise<unknown>): Promise<void> {
  const queue = [...values].values();
  const take = async (): Promise<void> => {
    for (const value of queue) await work(value);
  };
  // All are waited for even if one throws, so that none writes after the worker has moved on.
  const failed = (await Promise.allSettled(Array.from({ length: AT_ONCE }, take))).find((end) => 'reason' in end);
  if (failed) throw failed.reason;
}

/** The source is kept only while the copy is wanted, so what a slow worker has read since then must not be written. */
async function assertWanted({ isWanted }: Copy): Promise<void> {
  if (!(await isWanted())) throw new LostSourceError('The copy is no longer wanted');
}

function itemsOf<Item extends Key>({ backend, from }: Copy, prefix: string): Promise<Item[]> {
  return all(list(backend.table, { partition: partitions.thread(from.ref), prefix }, (item: Item) => item));
}

function filesOf(entry: Entry): { blob: string }[] {
  if (entry.type === 'started') return entry.files ?? [];
  return [...deliveredBy(entry), ...((entry.type === 'result' && entry.images) || [])];
}

/** The entries up to `last` that are in none of the cuts, numbered without gaps. */
async function* keptEntries(log: SessionLog, cuts: Cut[], last: number): AsyncGenerator<Entry> {
  let after = 0;
  for (const cut of [...cuts, { after: last, through: last }]) {
    for await (const entry of log.entries({ after, before: cut.after + 1 })) {
      const seq = withoutCuts(cuts, entry.seq);
      // The run that was parked may not be in the fork. `dropped` does nothing, and keeps the numbers that models saw.
      yield entry.type === 'parked' ? { ...entry, type: 'dropped', seq } : { ...entry, seq };
    }
    after = cut.through;
  }
}

/** Resolves to the cuts that it left out. */
async function copyLog(copy: Copy, session: string, last: number): Promise<Cut[]> {
  const { from, to, objects } = copy;
  const [source, target] = [from.log(session), to.log(session)];
  const wasRewound = (await from.rewinds.cutsIn(session)).length > 0;
  const cuts = (wasRewound && (await source.stateBefore(last + 1)).cuts) || [];
  let state = EMPTY_SESSION;
  let snapshot = state;
  const batch: Entry[] = [];
  const write = (): Promise<void> => assertWanted(copy).then(() => target.putAll(batch.splice(0)));
  for await (const entry of keptEntries(source, cuts, last)) {
    state = fold(state, entry);
    if (state.checkpoint === entry.seq) snapshot = state;
    for (const { blob } of filesOf(entry)) objects.add(blob);
    if (batch.push(entry) === ENTRIES_AT_ONCE) await write();
  }
  if (state.seq !== withoutCuts(cuts, last))
    throw new LostSourceError(`The log of ${session} ends before entry ${last}`);
  await write();
  if (snapshot.seq > 0) await target.saveSnapshot(snapshot);
  return cuts;
}

/** Any upload may be named by a later run, so all that have arrived go along. */
async function copyUploads(copy: Copy): Promise<void> {
  const { backend, from, to } = copy;
  const uploads = await itemsOf<Key & StoredUpload>(copy, UPLOAD_PREFIX);
  await assertWanted(copy);
  await forEach(uploads, async (item) => {
    const arrived = await from.uploads.arrived(item);
    if (!arrived) return;
    const place = arrived.staged ? partitions.staging(from.ref) : partitions.objects(from.ref);
    await backend.bucket.copy(place + item.id, partitions.objects(to.ref) + item.id);
    await backend.table.put({ ...item, pk: partitions.thread(to.ref) });
  });
}

function runCopy({ to }: Copy, item: RunItem, cuts: Cut[] = []): Key {
  const renumber = (seq: number | undefined): number | undefined => seq && withoutCuts(cuts, seq);
  const fields = Object.fromEntries(Object.entries(item).filter(([name]) => RUN_FIELDS.includes(name)));
  const place = { pk: partitions.thread(to.ref), sk: item.sk, lpk: partitions.runList(to.ref), thread: to.ref.id };
  return Object.assign(fields, place, { afterSeq: renumber(item.afterSeq), endSeq: renumber(item.endSeq) });
}

/** Copies these final runs, with their entries and files. */
export async function copyThread(copying: Copying, ids: string[]): Promise<void> {
  const { backend, from, to } = copying;
  const { table, bucket } = backend;
  const copy: Copy = { ...copying, objects: new Set() };
  const wanted = new Set(ids.map((id) => RUN_PREFIX + id));
  const items = (await itemsOf<RunItem>(copy, RUN_PREFIX)).filter(({ sk }) => wanted.has(sk));
  if (items.length < ids.length) throw new LostSourceError(`${ids.length - items.length} runs are missing`);
  const lasts = lastEntries(items.map((item) => from.runs.read(item)));

  // Sessions come first, because the janitor finds logs through them.
  const sessions = (await itemsOf<Key & { id: string }>(copy, SESSION_PREFIX)).filter(({ id }) => lasts.has(id));
  const moved = { pk: partitions.thread(to.ref), lpk: partitions.sessionList(to.ref), thread: to.ref.id };
  await table.putAll(sessions.map((item) => ({ ...item, ...moved })));
  const cuts = new Map<string, Cut[]>();
  await forEach(lasts, async ([session, last]) => cuts.set(session, await copyLog(copy, session, last)));

  await forEach(items, async (item) => {
    const { files = [] } = await from.runs.read(item).request();
    for (const { blob } of [item, ...files]) if (blob) copy.objects.add(blob);
  });
  // A file that the source has lost fails only the run that needs it, there as here.
  await forEach(copy.objects, (name) =>
    bucket.copy(partitions.objects(from.ref) + name, partitions.objects(to.ref) + name).catch(undefinedIfMissing),
  );
  await copyUploads(copy);
  // Runs come last, so that one which can be read is whole.
  await table.putAll(items.map((item) => runCopy(copy, item, cuts.get(item.session))));
}
