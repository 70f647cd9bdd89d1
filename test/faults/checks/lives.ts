import { brotliDecompressSync } from 'node:zlib';
import type { Entry } from '../../../shared/session/entries.ts';
import type { SessionState } from '../../../shared/session/state.ts';
import type { Json } from '../../support/providers/types.ts';
import type { Item } from '../sim/table.ts';
import { markersIn } from '../workloads/tasks.ts';

/** All that is stored of one life of a thread, read without the store's own code. */
export interface Life {
  workspace: string;
  id: string;
  inner: string;
  /** Run items by id, each with its `request`. */
  runs: Map<string, Json>;
  logs: Map<string, { entries: Entry[]; snapshots: SessionState[] }>;
  sessions: Set<string>;
  blobs: Set<string>;
  rewinds: Json[];
  isCopying: boolean;
}

export function isLiveThread(item: Item | undefined): boolean {
  return Boolean(item?.pk.startsWith('threads#') && item.goneAt === undefined);
}

const decompressed = new WeakMap<Uint8Array, string>();

/** The value that an item of a thread or of a log holds. */
export function unpack({ pk, json, br, blob }: Item, objects?: Map<string, Uint8Array>): Json {
  if (json) return JSON.parse(json);
  const [, workspace, inner] = pk.split('#');
  const bytes = br ?? objects.get(`${workspace}/${inner}/${blob}`);
  if (!decompressed.has(bytes)) decompressed.set(bytes, brotliDecompressSync(bytes).toString());
  return JSON.parse(decompressed.get(bytes));
}

export function readLife(
  { workspace, id, inner, copyFrom }: Item,
  items: Item[],
  objects: Map<string, Uint8Array>,
): Life {
  const prefix = `${workspace}/${inner}/`;
  const blobs = [...objects.keys()].filter((key) => key.startsWith(prefix)).map((key) => key.slice(prefix.length));
  const life: Life = {
    workspace,
    id,
    inner,
    runs: new Map(),
    logs: new Map(),
    sessions: new Set(),
    blobs: new Set(blobs),
    rewinds: [],
    isCopying: Boolean(copyFrom),
  };

  for (const item of items.filter(({ pk }) => pk.split('#')[2] === inner).sort((a, b) => (a.sk < b.sk ? -1 : 1))) {
    const [kind, name] = item.sk.split('#');
    if (kind === 'run') life.runs.set(name, { ...item, id: name, request: unpack(item, objects) });
    if (kind === 'rewind' && unpack(item, objects)) life.rewinds.push(unpack(item, objects));
    if (kind === 'session') life.sessions.add(name);
    if (kind !== 'entry' && kind !== 'cache') continue;
    const session = item.pk.split('#')[3];
    const log = life.logs.get(session) ?? { entries: [], snapshots: [] };
    life.logs.set(session, log);
    if (kind === 'entry') log.entries.push({ ...unpack(item, objects), seq: Number(name) });
    else log.snapshots.push(unpack(item, objects));
  }
  return life;
}

export function entryOf<Type extends Entry['type']>(life: Life, run: Json, type: Type) {
  const entries = life.logs.get(run.session)?.entries;
  return entries?.find((entry) => entry.run === run.id && entry.type === type) as Extract<Entry, { type: Type }>;
}

export function entriesOf(life: Life, run: Json): Entry[] {
  return life.logs.get(run.session)?.entries.filter((entry) => entry.run === run.id) ?? [];
}

export function markerOf(run: Json): string | undefined {
  return markersIn(run.request.prompt)[0];
}

/** The run, its parent, and so on up. */
export function lineOf(life: Life, run: Json | undefined): Json[] {
  return run ? [run, ...lineOf(life, life.runs.get(run.parentRun))] : [];
}
