/** Which runs a rewind undoes, or a fork leaves out. */

/** What places a final run among the others of its thread. */
export interface PlacedRun {
  id: string;
  session: string;
  parentRun?: string;
  /** Its `ended` entry. A run that never started has none. */
  endSeq?: number;
  /** Its place in the thread's list of runs. */
  position: string;
}

/** The entries of a log that are undone: those after `after`, up to and including `through`. */
export interface Cut {
  after: number;
  through: number;
}

export function isWithin({ after, through }: Cut, seq: number): boolean {
  return seq > after && seq <= through;
}

/** The first or the last `ended` entry of these runs, by session. */
function endsOf(runs: PlacedRun[], pick: (a: number, b: number) => number): Map<string, number> {
  const ends = new Map<string, number>();
  for (const { session, endSeq } of runs) {
    if (endSeq !== undefined) ends.set(session, pick(ends.get(session) ?? endSeq, endSeq));
  }
  return ends;
}

function standsBefore(ends: Map<string, number>): (run: PlacedRun) => boolean {
  return ({ session, endSeq }) => endSeq !== undefined && endSeq < (ends.get(session) ?? 0);
}

function standsAfter(ends: Map<string, number>): (run: PlacedRun) => boolean {
  return ({ session, endSeq = 0 }) => endSeq > (ends.get(session) ?? Number.POSITIVE_INFINITY);
}

/** Adds what `more` finds to a set, until it finds nothing new. */
function closure<Member>(first: Member[], more: (found: Set<Member>) => Member[]): Set<Member> {
  const found = new Set(first);
  for (let size = 0; size < found.size; ) {
    size = found.size;
    for (const member of more(found)) found.add(member);
  }
  return found;
}

/**
 * The top-level run `first`, every one that started after it, and all the runs under those. The logs decide wherever
 * they can: a run started after each one that stands before it in its session. Two runs that no chain of sessions
 * connects have only the order in which they were accepted.
 */
export function runsFrom<Run extends PlacedRun>(runs: Run[], first: Run): Set<Run> {
  const byId = new Map(runs.map((run) => [run.id, run]));
  const topOf = (run: Run): Run => {
    const parent = run.parentRun && byId.get(run.parentRun);
    return parent ? topOf(parent) : run;
  };
  const tops = runs.filter((run) => topOf(run) === run);
  const treesOf = (some: Set<Run>): Run[] => runs.filter((run) => some.has(topOf(run)));

  const earlier = closure([first], (found) => runs.filter(standsBefore(endsOf([...found], Math.max))).map(topOf));
  const acceptedLater = tops.filter((run) => run.position > first.position && !earlier.has(run));
  const later = closure([first, ...acceptedLater], (found) =>
    tops.filter(standsAfter(endsOf(treesOf(found), Math.min))),
  );
  return new Set(treesOf(later));
}

/** A kept run that stands after an undone one in its session, and so has seen it. */
export function overlapOf<Run extends PlacedRun>(kept: Run[], undone: Run[]): Run | undefined {
  return kept.find(standsAfter(endsOf(undone, Math.min)));
}

/** The last entry of these runs in each of their sessions. */
export function lastEntries(runs: PlacedRun[]): Map<string, number> {
  return endsOf(runs, Math.max);
}

/** For each session that an undone run has entries in, the stretch of its log after the last kept run. */
export function cutsOf(kept: PlacedRun[], undone: PlacedRun[]): Record<string, Cut> {
  const keptTo = lastEntries(kept);
  return Object.fromEntries(
    [...lastEntries(undone)].map(([session, through]) => [session, { after: keptTo.get(session) ?? 0, through }]),
  );
}

/**
 * The number that an entry would have if the undone stretches before it had never been written. A model names a result
 * by this number, and a fork stores the entry under it.
 */
export function withoutCuts(cuts: Cut[] | undefined, seq: number): number {
  return (cuts ?? []).reduce((number, { after, through }) => number - Math.max(0, Math.min(seq, through) - after), seq);
}

/** The reverse of `withoutCuts`. No number leads to an undone entry. */
export function withCuts(cuts: Cut[] | undefined, number: number): number {
  return (cuts ?? []).reduce((seq, { after, through }) => (seq > after ? seq + through - after : seq), number);
}

/** The entry that a log must go back to for the `recorded` cuts that it has not `applied` yet, if there are any. */
export function pendingRewind(recorded: Cut[], applied: Cut[] = []): number | undefined {
  const pending = recorded.filter(({ through }) => !applied.some((cut) => isWithin(cut, through)));
  return pending.length > 0 ? Math.min(...pending.map(({ after }) => after)) : undefined;
}
