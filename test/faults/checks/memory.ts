import { isDeepStrictEqual } from 'node:util';
import { callsOf, type Ended, type Entry } from '../../../shared/session/entries.ts';
import type { Json } from '../../support/providers/types.ts';
import { markersIn, poisonIn } from '../workloads/tasks.ts';
import { entryOf, type Life, markerOf } from './lives.ts';
import type { Violations } from './logs.ts';
import type { Call, Seen } from './seen.ts';

/** Which runs should share a session, worked out from the rule and not from the key. */
function placeOf(life: Life, run: Json): string {
  const { mode, agent, parent } = run.request;
  if (mode !== 'shared') return mode === 'root' ? `root ${agent}` : run.id;
  const above = life.runs.get(run.parentRun);
  if (!above || above.request.mode === 'root') return `${parent} ${run.attachment}`;
  const earlier = life.logs.get(above.session).entries.slice(0, entryOf(life, above, 'started')?.seq);
  return `${above.session} ${earlier.filter((entry) => entry.type === 'ended' && entry.reset).length} ${run.attachment}`;
}

function* isolation(life: Life): Violations {
  const runs = [...life.runs.values()].filter(({ request }) => request?.kind !== 'reset');
  const count = (key: (run: Json) => string) => new Set(runs.map(key)).size;
  const pairs = count((run) => `${placeOf(life, run)} ${run.session}`);
  if (count(({ session }) => session) < pairs) yield `session shared: in thread ${life.id}`;
  if (count((run) => placeOf(life, run)) < pairs) yield `session split: in thread ${life.id}`;
  if (count(markerOf) < runs.length) yield `run twice: one prompt made two runs in thread ${life.id}`;
}

/** What a run should remember, by the log's entries and without the fold. */
interface Memory {
  /** The markers of the earlier turns. There is one more list for each turn that is withheld during the run. */
  lists: string[][];
  /** How many turns have been withheld since the last reset. */
  withheld: number;
  ended?: Entry<Ended>;
}

/** Fills `memories` by marker. Withholding is a loss, so it needs its cause and must be admitted. */
function* remember(entries: Entry[], memories: Map<string, Memory>): Violations {
  let turns: string[] = [];
  let [summarized, withheld] = [0, 0];
  let marker: string;
  let own: Entry[] = [];
  const texts = new Map<string, string>();
  const before = new Map<number, [string[], number, number]>();
  for (const entry of entries) {
    before.set(entry.seq, [turns, summarized, withheld]);
    if (entry.type === 'rewound') [turns, summarized, withheld] = before.get(entry.to + 1);
    if (entry.type === 'started') {
      [marker] = markersIn(entry.prompt);
      memories.set(marker, { lists: [turns], withheld });
      own = [];
    }
    own.push(entry);
    if (entry.method === 'summarized') summarized += entry.turns;
    if (entry.type === 'withheld') {
      const turn = entry.what === 'lastResults' ? undefined : turns[summarized + entry.turn];
      const text = entry.what === 'lastResults' ? JSON.stringify(own) : texts.get(turn);
      if (poisonIn(text).length === 0) yield `withheld without a cause: ${entry.what} ${turn ?? ''} in ${marker}`;
      if (entry.what !== 'turn') continue;
      turns = turns.filter((one) => one !== turn);
      memories.get(marker).lists.push(turns);
      withheld++;
    }
    if (entry.type !== 'ended') continue;
    memories.get(marker).ended = entry;
    texts.set(marker, JSON.stringify(own));
    const lost = own.some(({ type, method }) => type === 'withheld' || method === 'omitted' || method === 'shortened');
    if ((lost || (withheld > 0 && !entry.reset)) && !entry.warnings) yield `lost silently: ${marker} has no warning`;
    if (own.some(({ step }) => step) && !entry.remembered) yield `turn forgotten: ${marker} took a step`;
    if (entry.reset) [turns, summarized, withheld] = [[], 0, 0];
    else if (entry.remembered) turns = [...turns, marker];
  }
}

function summarizedIn({ notes = '' }: Call): number {
  return Number(/Summary of the (\d+)/.exec(notes)?.[1] ?? 0);
}

/** Whether a request holds these turns and no others: the newest in order, and the rest in its summary. */
function holds(call: Call, expected: string[], mayOmit: boolean): boolean {
  const { earlier, notes = '' } = call;
  const older = expected.slice(0, Math.max(0, expected.length - earlier.length));
  const summarized = older.slice(0, summarizedIn(call));
  return (
    String([...older, ...earlier]) === String(expected) &&
    summarized.length === summarizedIn(call) &&
    summarized.every((one) => notes.includes(one)) &&
    (summarized.length === older.length || (mayOmit && notes.includes('are left out')))
  );
}

/** A receipt is about the request that gave the run's first step. */
function* receipt(marker: string, { lists, withheld, ended }: Memory, requests: Call[]): Violations {
  const first = requests.filter((call) => call.marker === marker && !call.step);
  if (ended?.status !== 'completed' || first.length === 0) return;
  const { sent, summarized, omitted = 0 } = ended.recall;
  const isTrue = first.some((call) => call.earlier.length === sent && summarizedIn(call) === summarized);
  if (!isTrue || sent + summarized + omitted !== lists[0].length + withheld) {
    yield `lost silently: the receipt of ${marker} says ${JSON.stringify(ended.recall)} of [${lists[0]}]`;
  }
}

/** One kind of probe is the run's own turn with no history. It is known by its place, and by its reply not being kept. */
function isProbe(call: Call, calls: Call[], entries: Entry[]): boolean {
  const before = calls.slice(0, calls.indexOf(call)).findLast(({ from }) => from === call.from);
  const isKept = entries.some(({ step }) => step && isDeepStrictEqual(step.usage, call.usage));
  return (before?.kind === 'probe' || before?.filtered) && call.earlier.length === 0 && !isKept;
}

function* continuity(life: Life, seen: Seen): Violations {
  for (const [session, { entries }] of life.logs) {
    const memories = new Map<string, Memory>();
    yield* remember(entries, memories);
    const calls = seen.calls.filter((call) => call.session === session && call.from.about.inner === life.inner);
    const requests = calls.filter(({ earlier }) => earlier);
    for (const call of requests) {
      const { marker, earlier } = call;
      // A deleted thread's workers go on for a moment.
      if (!memories.has(marker) && seen.ended.includes(life)) continue;
      const run = [...life.runs.values()].find((one) => markerOf(one) === marker);
      // The copy of a deleted thread lacks what an open run appended afterwards, such as a `withheld` entry.
      const mayHaveWithheld = calls.some((other) => other.marker === marker && other.filtered);
      if (mayHaveWithheld && seen.ended.includes(life) && !entryOf(life, run, 'ended')) continue;
      const lists = memories.get(marker)?.lists ?? [['a start']];
      const summaries = calls.filter((other) => other.kind === 'summary' && other.marker === marker);
      // Summarising gets half of the time that a run has left, which is little for an agent with a timeout of seconds.
      const isHasty = run?.request.agent === 'hasty';
      const mayOmit = isHasty || summaries.some(({ fault, filtered, from }) => fault || filtered || from.troubled);
      if (!lists.some((expected) => holds(call, expected, mayOmit)) && !isProbe(call, calls, entries)) {
        yield `wrong history: ${marker} in ${session} was sent "${call.notes}" and [${earlier}] of [${lists[0]}]`;
      }
    }
    for (const [marker, memory] of memories) yield* receipt(marker, memory, requests);
  }
}

/** A run that was accepted before another was sent starts before it; so do the calls of one step. */
function* order(life: Life, seen: Seen): Violations {
  const accepted = seen.accepted.filter(({ run }) => life.runs.has(run));
  const pairs = accepted.flatMap((a) => accepted.filter((b) => a.answeredAt < b.sentAt).map((b) => [a.run, b.run]));
  for (const entry of [...life.logs.values()].flatMap(({ entries }) => entries)) {
    const children = entry.type === 'step' ? callsOf(entry.step.parts).flatMap(({ child }) => child?.run ?? []) : [];
    pairs.push(...children.flatMap((a, index) => children.slice(index + 1).map((b) => [a, b])));
  }
  for (const pair of pairs) {
    const [a, b] = pair.map((id) => life.runs.get(id));
    if (!a || a.session !== b?.session || seen.deadLettered.has(a.id)) continue;
    if (entryOf(life, a, 'started')?.seq > entryOf(life, b, 'started')?.seq) {
      yield `out of order: ${markerOf(b)} (${b.id}) ran before ${markerOf(a)} (${a.id})`;
    }
  }
}

export function* checkMemory(life: Life, seen: Seen): Violations {
  yield* isolation(life);
  yield* continuity(life, seen);
  yield* order(life, seen);
}
