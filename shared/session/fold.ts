import { isBlank } from '../contract/text.ts';
import { withoutCuts } from './cut.ts';
import {
  addUsage,
  type Compacted,
  callsOf,
  type DeliverableRef,
  type Discarded,
  type Ended,
  type Entry,
  NO_USAGE,
  type Result,
  type Started,
  type Step,
  textOf,
} from './entries.ts';
import { latestInEachSession, latestOfEach } from './files.ts';
import { recallCounts } from './receipt.ts';
import { shortenTurn } from './shorten.ts';
import { billed } from './spending.ts';
import { EMPTY_SESSION, type OpenRun, openRun, type SessionState, type Turn } from './state.ts';
import { hiddenTokens } from './tokens.ts';
import {
  addWarnings,
  compactionWarnings,
  resultWarnings,
  sessionWarnings,
  stepWarnings,
  withheldWarning,
} from './warnings.ts';
import { withhold, withoutMedia } from './withhold.ts';

/**
 * A snapshot is saved at least this often. That bounds the read of a log that is never compacted, as when many runs in
 * a row fail before their first step.
 */
const MOST_ENTRIES_AFTER_CHECKPOINT = 1_000;
const MOST_INPUTS = 50;

/** A provider's fixed overhead, such as its preamble for tools, must not look like dense text in a small request. */
const SCALE_DAMPING_TOKENS = 200;
const MOST_TOKEN_SCALE = 4;

/** An entry is missing before the one that was to be folded. */
export class LogGapError extends Error {}

function withOpen(state: SessionState, change: Partial<OpenRun>): SessionState {
  return { ...state, open: { ...openRun(state), ...change } };
}

function warn(state: SessionState, warnings: string[]): SessionState {
  return withOpen(state, { warnings: addWarnings(openRun(state).warnings, warnings) });
}

function applyStarted(state: SessionState, entry: Entry<Started>): SessionState {
  const { run, seq, prompt, files = [], seed = [] } = entry;
  const seeded = seed.map(
    (turn): Turn => ({
      prompt: turn.prompt,
      files: [],
      steps: [{ seq, parts: [{ type: 'text', text: turn.output }], results: [] }],
    }),
  );
  return {
    ...state,
    turns: [...state.turns, ...seeded],
    parked: state.parked.filter((parked) => parked !== run),
    open: {
      run,
      startedAt: entry.at,
      reset: entry.reset ?? false,
      recall: entry.recall,
      turn: { prompt, files, steps: [] },
      stepCount: 0,
      promptedAt: entry.at,
      warnings: entry.reset ? undefined : addWarnings(sessionWarnings(state), entry.warnings),
      usage: NO_USAGE,
      deliverables: [],
    },
  };
}

/** A run's files are remembered from its first step on, like its prompt. */
function rememberInputs(state: SessionState, seq: number): SessionState['inputs'] {
  const { stepCount, turn } = openRun(state);
  if (stepCount > 0) return state.inputs;
  const added = turn.files.map(({ name, mediaType, size, blob }) => ({ name, mediaType, size, blob, seq }));
  const kept = state.inputs.filter((input) => !added.some(({ name }) => name === input.name));
  return [...kept, ...added].slice(-MOST_INPUTS);
}

function tokenScale(state: SessionState, { usage, estimate }: Step): number {
  if (!estimate || !usage.inputTokens) return state.tokenScale;
  const scale = (usage.inputTokens + SCALE_DAMPING_TOKENS) / (estimate + SCALE_DAMPING_TOKENS);
  return Math.min(MOST_TOKEN_SCALE, Math.max(1, scale));
}

function applyStep(before: SessionState, step: Step, seq: number): SessionState {
  const state = warn(withoutMedia(before, step.mediaRefused), stepWarnings(step));
  const { parts, prefix, correction } = step;
  const taken = { seq, parts, prefix, hiddenTokens: hiddenTokens(step) || undefined, results: [], correction };
  const open = openRun(state);
  const text = textOf(step.parts);
  const delegates = callsOf(step.parts).some((call) => call.child);
  return withOpen(
    { ...state, inputs: rememberInputs(state, seq), tokenScale: tokenScale(state, step) },
    {
      turn: { ...open.turn, steps: [...open.turn.steps, taken] },
      stepCount: open.stepCount + 1,
      corrections: correction ? (open.corrections ?? 0) + 1 : open.corrections,
      discards: undefined,
      answers: undefined,
      lastText: isBlank(text) ? open.lastText : text,
      ...billed(open, step),
      childUsage: open.childUsage ?? (delegates ? NO_USAGE : undefined),
    },
  );
}

function deliver(state: SessionState, files: DeliverableRef[], seq: number): SessionState {
  let { deliverables } = state;
  for (const latest of files) {
    const earlier = deliverables.find((history) => history.latest.name === latest.name);
    const others = deliverables.filter((history) => history !== earlier);
    deliverables = [...others, { latest, seqs: [...(earlier?.seqs ?? []), seq] }];
  }
  return withOpen(
    { ...state, deliverables },
    { deliverables: latestOfEach([...openRun(state).deliverables, ...files]) },
  );
}

function applyResult(state: SessionState, entry: Entry<Result>): SessionState {
  const { turn, childUsage, childDeliverables } = openRun(state);
  const { seq, call, text, shown, isError = false, images } = entry;
  // A plain slice would keep the whole text alive in a warm worker.
  const start = structuredClone(text.slice(0, shown));
  const result = { seq: withoutCuts(state.cuts, seq), call, text: start, length: text.length, isError, images };
  const steps = turn.steps.map((step, index) =>
    index === turn.steps.length - 1 ? { ...step, results: [...step.results, result] } : step,
  );
  return withOpen(warn(deliver(state, entry.deliverables ?? [], seq), resultWarnings(entry)), {
    promptedAt: entry.at,
    turn: { ...turn, steps },
    childUsage: childUsage && addUsage(childUsage, entry.childUsage),
    ...(entry.childDeliverables && {
      childDeliverables: latestInEachSession([...(childDeliverables ?? []), ...entry.childDeliverables]),
    }),
  });
}

function shrink(state: SessionState, entry: Entry<Compacted>): SessionState {
  const { listing } = entry;
  switch (entry.method) {
    case 'summarized':
      return {
        ...state,
        summary: { text: entry.summary, listing },
        summaryDraft: undefined,
        summarized: state.summarized + entry.turns,
        turns: state.turns.slice(entry.turns),
      };
    case 'summarizing':
      return { ...state, summaryDraft: entry.draft };
    case 'forgotten':
      return {
        ...state,
        summaryDraft: undefined,
        forgotten: state.forgotten + entry.turns,
        turns: state.turns.slice(entry.turns),
      };
    case 'omitted': {
      const { omitted } = openRun(state);
      const summaryToo = entry.summaryToo ?? omitted?.summaryToo ?? false;
      return withOpen(state, { omitted: { turns: (omitted?.turns ?? 0) + entry.turns, summaryToo, listing } });
    }
    case 'shortened':
      return withOpen(state, { turn: shortenTurn(openRun(state).turn, entry) });
  }
}

/** The receipt is about the run's first step, so a change to the history after that leaves it alone. */
function recount(state: SessionState): SessionState {
  const { recall, stepCount } = openRun(state);
  return stepCount > 0 ? state : withOpen(state, { recall: { ...recall, ...recallCounts(state) } });
}

function applyCompacted(before: SessionState, entry: Entry<Compacted>): SessionState {
  const state = recount(warn(shrink(before, entry), compactionWarnings(entry)));
  const shrinksState = entry.method !== 'omitted' && entry.method !== 'summarizing';
  return withOpen(
    { ...state, checkpoint: shrinksState ? entry.seq : state.checkpoint },
    { ...billed(openRun(state), entry), discards: undefined },
  );
}

function applyDiscarded(state: SessionState, { reason, model, usage }: Discarded): SessionState {
  const open = openRun(state);
  return withOpen(reason === 'starved' ? { ...state, starvedModel: model } : state, {
    ...billed(open, { model, usage }),
    discards: [...(open.discards ?? []), reason],
  });
}

function applyEnded(before: SessionState, entry: Entry<Ended>): SessionState {
  const { run, seq, status, step } = entry;
  const byModel = before.open ? billed(before.open, step ?? {}).byModel : [];
  const last = { run, seq, status, spent: { at: entry.at, byModel } };
  if (entry.reset) {
    const { parked, deliverables, cuts, resets } = before;
    const kept = { parked, deliverables, ...(cuts && { cuts }) };
    return { ...EMPTY_SESSION, ...kept, last, resets: resets + 1, resetSeq: seq, checkpoint: seq };
  }
  const final = step ? deliver(applyStep(before, step, seq), entry.produced ?? [], seq) : before;
  const { open, ...state } = final;
  // A run whose first request failed leaves nothing: a refused prompt must not be sent again with every later one.
  if (!open || !(open.stepCount > 0 || entry.promptOnly)) return { ...state, last };
  const turn = status === 'completed' ? open.turn : { ...open.turn, cutOff: entry.stopReason };
  return { ...state, last, inputs: rememberInputs(final, seq), turns: [...state.turns, turn] };
}

function apply(state: SessionState, entry: Entry): SessionState {
  switch (entry.type) {
    case 'started':
      return applyStarted(state, entry);
    case 'step':
      return applyStep(state, entry.step, entry.seq);
    case 'result':
      return applyResult(state, entry);
    case 'compacted':
      return applyCompacted(state, entry);
    case 'answered': {
      const { call, answer } = entry;
      return withOpen(state, { answers: [...(openRun(state).answers ?? []), { call, answer }] });
    }
    case 'paused':
      return withOpen(state, { pausedAt: entry.at });
    case 'resumed': {
      const { pausedAt = entry.at, pausedMs = 0 } = openRun(state);
      return withOpen(state, {
        pausedAt: undefined,
        pausedMs: pausedMs + Math.max(0, entry.at - pausedAt),
        promptedAt: entry.at,
      });
    }
    case 'discarded':
      return applyDiscarded(state, entry);
    case 'withheld':
      return recount(warn(withhold(state, entry), [withheldWarning(entry)]));
    case 'ended':
      return applyEnded(state, entry);
    case 'rewound':
      throw new Error(`Entry ${entry.seq} needs the state at entry ${entry.to}: fold it through its log`);
    case 'parked':
      return { ...state, parked: [...state.parked, entry.run] };
    case 'dropped':
      return { ...state, parked: state.parked.filter((run) => run !== entry.run) };
  }
}

/** The state after one more entry. It never changes its arguments, so states can be shared and cached. */
export function fold(state: SessionState, entry: Entry): SessionState {
  const { seq } = entry;
  if (seq !== state.seq + 1) throw new LogGapError(`Entry ${seq} cannot follow entry ${state.seq}`);
  const applied = apply(state, entry);
  const next = applied.open?.run === entry.run ? withOpen(applied, { lastSeq: seq }) : applied;
  return { ...next, seq, checkpoint: seq - next.checkpoint >= MOST_ENTRIES_AFTER_CHECKPOINT ? seq : next.checkpoint };
}

/** The state at entry `seq`, once all entries since the state `earlier` are undone. Runs that wait keep their places. */
export function rewound({ parked }: SessionState, earlier: SessionState, seq: number): SessionState {
  const cuts = [...(earlier.cuts ?? []), { after: earlier.seq, through: seq }];
  return { ...earlier, parked, cuts, seq, checkpoint: seq };
}
