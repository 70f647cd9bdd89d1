import type { Json } from '../../support/providers/types.ts';
import { markersIn } from '../workloads/tasks.ts';
import { entryOf, type Life, markerOf } from './lives.ts';
import type { Violations } from './logs.ts';
import type { Seen } from './seen.ts';

function isUndone({ rewinds }: Life, { id, session, endSeq }: Json): boolean {
  return rewinds.some(
    ({ cuts, unstarted }) =>
      unstarted.includes(id) || (endSeq > cuts[session]?.after && endSeq <= cuts[session].through),
  );
}

/** A run that stands was sent every earlier turn that stands, and nothing of a run that is undone or in another thread. */
function* remembered(life: Life, seen: Seen, everyMarker: Set<string>): Violations {
  const kept = [...life.runs.values()].filter((run) => !isUndone(life, run));
  const standing = new Set(kept.map(markerOf));
  for (const { marker, earlier, notes, from, kind } of seen.calls) {
    const run = kind === 'step' && from.about.inner === life.inner && kept.find((one) => markerOf(one) === marker);
    if (!run) continue;
    const sent = new Set([...earlier, ...markersIn(notes)]).intersection(everyMarker);
    for (const stray of sent.difference(standing))
      yield `undone run remembered: ${marker} in ${life.id} was sent ${stray}`;
    if (notes.includes('are left out')) continue;
    const turns = kept.filter(
      (one) => one.session === run.session && one.endSeq < run.endSeq && entryOf(life, one, 'ended').remembered,
    );
    for (const turn of new Set(turns.map(markerOf)).difference(sent))
      yield `kept run forgotten: ${marker} in ${life.id} lacked ${turn}`;
  }
}

function* rewinds(life: Life, seen: Seen): Violations {
  for (const run of life.runs.values()) {
    const parent = life.runs.get(run.parentRun);
    if (parent && isUndone(life, parent) !== isUndone(life, run)) yield `half a rewind: of ${parent.id} and ${run.id}`;
  }
  for (const before of seen.rewound.filter((id) => life.runs.has(id))) {
    const { length } = life.rewinds.filter((rewind) => rewind.before === before);
    if (length !== 1 || !isUndone(life, life.runs.get(before)))
      yield `half a rewind: ${length} records before ${before}`;
  }
}

function* forks(lives: Life[], seen: Seen): Violations {
  for (const [id, { has, lacks, promised }] of seen.forks) {
    const life = lives.find((one) => one.id === id);
    if (!life && promised) yield `fork lost: ${id}`;
    if (!life) continue;
    const runs = [...life.runs.values()];
    const markers = new Set(runs.map(markerOf));
    const isWhole =
      !life.isCopying &&
      markers.isSupersetOf(new Set(has)) &&
      markers.isDisjointFrom(new Set(lacks)) &&
      runs.every(({ parentRun }) => !parentRun || life.runs.has(parentRun)) &&
      runs.every(({ request }) => (request.files ?? []).every(({ blob }) => life.blobs.has(blob)));
    if (!isWhole) yield `half a fork: ${id} has [${[...markers]}] for [${has}]`;
  }
}

/** A rewind or a fork is whole or not begun, and one that was answered is whole. */
export function* checkRewinds(lives: Life[], seen: Seen): Violations {
  const all = [...lives, ...seen.ended];
  const everyMarker = new Set(all.flatMap(({ runs }) => [...runs.values()].map(markerOf)));
  for (const life of all.filter(({ id, rewinds }) => rewinds.length > 0 || seen.forks.has(id))) {
    yield* remembered(life, seen, everyMarker);
  }
  for (const life of all) yield* rewinds(life, seen);
  yield* forks(lives, seen);
}
