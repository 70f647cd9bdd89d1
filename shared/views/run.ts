import { parseJson } from '../contract/json.ts';
import {
  type Deliverable,
  isFinal,
  type Mode,
  type Run,
  type RunFile,
  type TreeDeliverable,
} from '../contract/runs.ts';
import { addUsage, type Ended, type Entry, type FileRef, outputOf } from '../session/entries.ts';
import { fileInfo } from '../session/files.ts';
import { receipt } from '../session/receipt.ts';
import type { StoredRun } from '../store/runs.ts';
import type { ThreadStore } from '../store/thread-store.ts';
import { pendingCalls } from './pending.ts';
import { deliverableLink, type SessionLink, timestamp } from './timeline.ts';
import { visibleRun } from './visible.ts';

/** What the log says of a run, so far or at its end. */
type Progress = Partial<
  Pick<Ended, 'recall' | 'startedAt' | 'usage' | 'treeUsage' | 'deliverables' | 'childDeliverables' | 'warnings'>
> &
  Pick<Run, 'retrying'>;

export function threadUrl(baseUrl: string, store: ThreadStore): string {
  return `${baseUrl}/v1/threads/${encodeURIComponent(store.ref.id)}`;
}

export async function sessionLink(
  baseUrl: string,
  store: ThreadStore,
  { id, mode }: { id: string; mode: Mode },
): Promise<SessionLink> {
  const url = `${threadUrl(baseUrl, store)}/sessions/${id}`;
  return { id, mode, url, hidesTraces: store.hidesTraces, cuts: await store.rewinds.cutsIn(id) };
}

export function fileLink(baseUrl: string, store: ThreadStore, run: string, file: FileRef): RunFile {
  return { ...fileInfo(file), url: `${threadUrl(baseUrl, store)}/runs/${run}/files/${encodeURIComponent(file.name)}` };
}

export async function endedEntry(
  store: ThreadStore,
  session: string,
  seq: number | undefined,
): Promise<Entry<Ended> | undefined> {
  const entry = seq === undefined ? undefined : await store.log(session).entry(seq);
  return entry?.type === 'ended' ? entry : undefined;
}

async function progressOf(store: ThreadStore, run: StoredRun): Promise<Progress> {
  if (run.status !== 'running' && run.status !== 'waiting') return {};
  const { open, last, seq } = await store.log(run.session).load();
  if (open?.run === run.id) {
    const retrying = run.retrying?.seq === seq ? run.retrying : undefined;
    return {
      ...open,
      treeUsage: open.childUsage && addUsage(open.usage, open.childUsage),
      childDeliverables: open.childUsage && (open.childDeliverables ?? []),
      retrying: retrying && { code: retrying.code, since: timestamp(retrying.since) },
    };
  }
  // Ended in the log, and about to be finalized.
  return (last?.run === run.id && (await endedEntry(store, run.session, last.seq))) || {};
}

/** A run's own deliverables, as they stand among its tree's. */
export function ownDeliverables({
  id,
  session,
  deliverables,
}: {
  id: string;
  session: { id: string };
  deliverables: Deliverable[];
}): TreeDeliverable[] {
  return deliverables.map((file) => ({ ...file, run: id, session: session.id }));
}

/** A run as the API shows it. The status is the item's; all that the run did comes from the log. */
export async function viewRun(baseUrl: string, store: ThreadStore, run: StoredRun): Promise<Run> {
  const [request, ended] = await Promise.all([run.request(), endedEntry(store, run.session, run.endSeq)]);
  const progress: Progress = ended ?? (await progressOf(store, run));
  const session = await sessionLink(baseUrl, store, { id: run.session, mode: request.mode });
  const rewound = (await store.rewinds.hasUndone(run)) || undefined;
  const deliverables = (progress.deliverables ?? []).map((file) => deliverableLink(session, file, rewound && run.id));
  const ofChildren = progress.childDeliverables?.map((file) => ({
    ...file,
    ...deliverableLink({ url: `${threadUrl(baseUrl, store)}/sessions/${file.session}` }, file, rewound && file.run),
  }));
  const endedAt = ended?.at ?? run.endedAt;
  const whole: Run = {
    id: run.id,
    kind: request.kind,
    thread: store.ref.id,
    owner: run.owner ?? store.owner ?? null,
    parent: request.parent ?? null,
    attachment: run.attachment ?? null,
    agent: request.agent,
    parentRun: run.parentRun ?? null,
    prompt: request.prompt,
    files: (request.files ?? []).map((file) => fileLink(baseUrl, store, run.id, file)),
    metadata: request.metadata ?? {},
    status: run.status,
    rewound,
    stopReason: ended?.stopReason ?? (run.status === 'cancelled' ? 'cancelled' : null),
    output: ended ? outputOf(ended) : null,
    object: ended?.structured && parseJson(ended.output ?? 'null'),
    error: ended?.error ?? null,
    retrying: progress.retrying,
    warnings: progress.warnings ?? [],
    pending: await pendingCalls(store, run),
    session: receipt(session, progress.recall, isFinal(run.status) ? Boolean(ended?.remembered) : undefined),
    deliverables,
    treeDeliverables: ofChildren && [...ofChildren, ...ownDeliverables({ id: run.id, session, deliverables })],
    usage: addUsage(progress.usage),
    treeUsage: progress.treeUsage && addUsage(progress.treeUsage),
    createdAt: timestamp(run.createdAt),
    startedAt: progress.startedAt === undefined ? null : timestamp(progress.startedAt),
    endedAt: endedAt === undefined ? null : timestamp(endedAt),
  };
  return store.hidesTraces ? visibleRun(whole) : whole;
}
