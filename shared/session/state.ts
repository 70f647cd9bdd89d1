import type { FinalStatus, Usage } from '../contract/runs.ts';
import type { DiscardReason } from '../contract/sessions.ts';
import type { Cut } from './cut.ts';
import type {
  Answered,
  ChildDeliverable,
  DeliverableRef,
  FileRef,
  InputFile,
  Recall,
  StepPart,
  SummaryDraft,
} from './entries.ts';
import type { ModelUsage, Spent } from './spending.ts';

/**
 * Snapshots of the state are a cache of the log. Raise this when the state's shape or the fold changes, so that an
 * earlier release does not read the new snapshots.
 */
export const STATE_VERSION = 2;

/** The oldest snapshots that are still a valid state. Raise it too, unless a change only adds optional fields. */
export const OLDEST_STATE_VERSION = 1;

/** A tool result as the model sees it. `length` is that of the whole, which stays in the log. `seq` skips the cuts. */
export interface ShownResult {
  seq: number;
  call: string;
  text: string;
  length: number;
  isError: boolean;
  images?: FileRef[];
}

export interface TurnStep {
  seq: number;
  parts: StepPart[];
  prefix?: string;
  /** What its reasoning takes of a later request, beyond the text that shows. */
  hiddenTokens?: number;
  results: ShownResult[];
  correction?: string;
  shortened?: true;
}

/** One run, as the model remembers it. */
export interface Turn {
  prompt: string;
  files: InputFile[];
  steps: TurnStep[];
  /** Steps that were left out to fit, before the first of `steps`. */
  skipped?: { steps: number; listing?: string };
  /** Why it ended without a last reply. */
  cutOff?: string;
  /** Some of its results or files are left out, because a provider refused them. */
  withheld?: true;
}

export interface OpenRun {
  run: string;
  startedAt: number;
  reset: boolean;
  recall: Recall;
  turn: Turn;
  stepCount: number;
  /** How many of those steps were invalid answers, which the model was asked to correct. */
  corrections?: number;
  /** The answers to the last step's calls. */
  answers?: Pick<Answered, 'call' | 'answer'>[];
  /** When the pause under way began, and how long the earlier ones lasted. */
  pausedAt?: number;
  pausedMs?: number;
  /** Why model calls were discarded since the last step or summary. */
  discards?: DiscardReason[];
  /** The run's newest entry, and the time of its newest prompt or result. Both are unset in older snapshots. */
  lastSeq?: number;
  promptedAt?: number;
  warnings?: string[];
  /** The newest text that the model wrote: the output if the run is cut off. */
  lastText?: string;
  usage: Usage;
  /** The same tokens, by the model that was called. */
  byModel?: ModelUsage[];
  /** Set once a sub-agent is called. */
  childUsage?: Usage;
  childDeliverables?: ChildDeliverable[];
  deliverables: DeliverableRef[];
  /** Set when summarising failed: the oldest `turns` are not sent during this run. */
  omitted?: { turns: number; summaryToo: boolean; listing?: string };
}

export interface DeliverableHistory {
  latest: DeliverableRef;
  /** The entry that holds each version, oldest first. */
  seqs: number[];
}

export interface SessionState {
  /** The last entry folded. */
  seq: number;
  /** The last entry that calls for a snapshot. */
  checkpoint: number;
  /** The stretches of the log that are undone, in order. No two overlap. */
  cuts?: Cut[];
  resets: number;
  resetSeq: number;
  summary?: { text: string; listing?: string };
  summaryDraft?: SummaryDraft;
  /** A whole turn or a summary was withheld, and counts among the `forgotten`. */
  withheld?: true;
  /** The model that has been seen to spend its whole output limit on reasoning. */
  starvedModel?: string;
  /** How many turns since the last reset are in `summary`, and how many were dropped without one. */
  summarized: number;
  forgotten: number;
  /** The turns after those, word for word. */
  turns: Turn[];
  open?: OpenRun;
  parked: string[];
  last?: { run: string; seq: number; status: FinalStatus; spent?: Spent };
  /** Least recently written first. They outlive a reset, so that their URLs do. */
  deliverables: DeliverableHistory[];
  /** The newest files that came with prompts, oldest first. */
  inputs: (FileRef & { seq: number })[];
  /** The provider's token count divided by our estimate, as of the last step. It corrects later estimates. */
  tokenScale: number;
}

export const EMPTY_SESSION: SessionState = {
  seq: 0,
  checkpoint: 0,
  resets: 0,
  resetSeq: 0,
  summarized: 0,
  forgotten: 0,
  turns: [],
  parked: [],
  deliverables: [],
  inputs: [],
  tokenScale: 1,
};

export function turnCount(state: SessionState): number {
  return state.summarized + state.forgotten + state.turns.length;
}

export function openRun(state: SessionState): OpenRun {
  if (!state.open) throw new Error(`No run is open at entry ${state.seq}`);
  return state.open;
}

/** The earlier turns that the open run's model is sent word for word. */
export function sentTurns(state: SessionState): Turn[] {
  return state.turns.slice(state.open?.omitted?.turns ?? 0);
}
