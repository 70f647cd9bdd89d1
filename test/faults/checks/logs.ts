import { isDeepStrictEqual } from 'node:util';
import { isFinal } from '../../../shared/contract/runs.ts';
import { type Call, callsOf, deliveredBy, type Entry, outputOf } from '../../../shared/session/entries.ts';
import { fold, rewound } from '../../../shared/session/fold.ts';
import { EMPTY_SESSION, type SessionState } from '../../../shared/session/state.ts';
import { entryOf, type Life } from './lives.ts';

/** What must hold of a thread's stored data at every moment. Each check yields the ways in which it does not. */
export type Violations = Generator<string>;

const DURING_CALLS = ['answered', 'paused', 'resumed'];

/** One run at a time, each once, and one result for each call before the next step or the end. */
function* turns(session: string, entries: Entry[]): Violations {
  const started = new Set<string>();
  const calls = new Set<string>();
  let open: string | undefined;
  for (const [index, entry] of entries.entries()) {
    const at = `entry ${entry.seq} (${entry.type} of ${entry.run}) in ${session}`;
    if (entry.seq !== index + 1) yield `gap in the log: before ${at}`;
    if (entry.type === 'parked' || entry.type === 'dropped') continue;
    if (entry.type === 'rewound') {
      if (open) yield `runs overlap: ${at}`;
      continue;
    }
    if (entry.type === 'started') {
      if (open) yield `runs overlap: ${at}`;
      if (started.has(entry.run)) yield `run twice: ${at}`;
      started.add(entry.run);
      open = entry.run;
    } else if (entry.run !== open) yield `entry outside its run: ${at}`;

    if (entry.type === 'result') {
      if (!calls.delete(entry.call)) yield `result without a call: ${at}`;
    } else if (calls.size > 0 && !DURING_CALLS.includes(entry.type)) yield `call without a result: before ${at}`;
    if (entry.type === 'step') for (const { id } of callsOf(entry.step.parts)) calls.add(id);
    if (entry.type === 'ended') open = undefined;
  }
}

/** The entries that no later one has undone. */
function inEffect(entries: Entry[]): Entry[] {
  const cuts = entries.filter((entry) => entry.type === 'rewound');
  return entries.filter(({ seq }) => !cuts.some((cut) => seq > cut.to && seq <= cut.seq));
}

function stateAt(entries: Entry[], seq: number): SessionState {
  const step = (state: SessionState, entry: Entry) =>
    entry.type === 'rewound' ? rewound(state, stateAt(entries, entry.to), entry.seq) : fold(state, entry);
  return entries.slice(0, seq).reduce(step, EMPTY_SESSION);
}

function* files(life: Life, session: string, entries: Entry[]): Violations {
  const versions = new Map<string, number>();
  for (const { name, version, blob } of inEffect(entries).flatMap(deliveredBy)) {
    if (version !== (versions.get(name) ?? 0) + 1) yield `version out of step: ${version} of ${name} in ${session}`;
    if (!life.blobs.has(blob)) yield `deliverable lost: version ${version} of ${name} in ${session}`;
    versions.set(name, version);
  }
}

/** A parent is told what its child really said. */
function* results(life: Life, entries: Entry[]): Violations {
  const calls = new Map<string, Call>();
  const unapproved = new Set<string>();
  for (const entry of entries) {
    if (entry.type === 'step') for (const call of callsOf(entry.step.parts)) calls.set(call.id, call);
    // A call that waited, and was not approved, has no child.
    if (entry.type === 'step') for (const { id, waits } of callsOf(entry.step.parts)) if (waits) unapproved.add(id);
    if (entry.answer === 'approved') unapproved.delete(entry.call);
    const child = entry.type === 'result' && !unapproved.has(entry.call) && calls.get(entry.call)?.child;
    if (!child) continue;
    const item = life.runs.get(child.run);
    const { status, output } = JSON.parse(entry.text);
    if (!item) yield `child missing: ${child.run} of ${entry.run}`;
    // A parent that is stopped does not wait to see whether its child finishes first.
    else if (status === 'cancelled' && item.stop) continue;
    else if (status !== item.status)
      yield `wrong result: ${child.run} is ${item.status}, and its parent heard ${status}`;
    else if (status === 'completed' && output !== outputOf(entryOf(life, item, 'ended') ?? {})) {
      yield `wrong result: the parent of ${child.run} heard another output`;
    }
  }
}

function* snapshots(session: string, { entries, snapshots }: ReturnType<Life['logs']['get']>): Violations {
  for (const snapshot of snapshots) {
    const state = stateAt(entries, snapshot.seq);
    if (!isDeepStrictEqual(snapshot, JSON.parse(JSON.stringify(state)))) {
      yield `wrong snapshot: at entry ${snapshot.seq} in ${session}`;
    }
  }
}

/** A final item says what its log does; one without a log was cancelled before it started. */
function* statuses(life: Life): Violations {
  for (const run of life.runs.values()) {
    if (!isFinal(run.status)) continue;
    const ended = entryOf(life, run, 'ended');
    const agrees = entryOf(life, run, 'started')
      ? ended?.status === run.status && ended.seq === run.endSeq
      : run.status === 'cancelled';
    if (!agrees) yield `two final statuses: ${run.id} is ${run.status}, and its log says ${ended?.status}`;
  }
}

export function* checkLogs(life: Life): Violations {
  for (const [session, log] of life.logs) {
    const broken = [...turns(session, log.entries)];
    yield* broken;
    // The rest would only trip over the same damage.
    if (broken.length > 0) continue;
    yield* files(life, session, log.entries);
    yield* results(life, log.entries);
    yield* snapshots(session, log);
  }
  yield* statuses(life);
}
