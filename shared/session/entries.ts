/** The stored format of a session's log. A field may be added, but never renamed, removed or given a new meaning. */

import type { SessionMode } from '../contract/agents.ts';
import type { LimitName } from '../contract/limits.ts';
import type { PendingKind } from '../contract/pending.ts';
import type { FinalStatus, Reason, RunError, Usage } from '../contract/runs.ts';
import type { DiscardReason } from '../contract/sessions.ts';

/** A file in the thread's part of the bucket, named there by the hash of its bytes. */
export interface FileRef {
  name: string;
  mediaType: string;
  size: number;
  blob: string;
}

export interface DeliverableRef extends FileRef {
  version: number;
}

/** A deliverable that a run under this one wrote. */
export interface ChildDeliverable extends Omit<DeliverableRef, 'blob'> {
  run: string;
  session: string;
}

/** A file sent with a prompt, and how the model is shown it: the start of its `text`, as `media`, or by name alone. */
export interface InputFile extends FileRef {
  text?: string;
  /** There is more than `text`. */
  cut?: true;
  /** With `cut`: the byte of the file's text at which the rest starts. Earlier releases stored none. */
  next?: number;
  /** A PDF has its `text` too, which takes its place if the provider refuses it. */
  media?: true;
  /** What the model is told about the text that is missing. */
  note?: string;
}

/** What a provider attached to a part, such as the signature of its reasoning. It is sent back untouched. */
export type ProviderOptions = Record<string, Record<string, unknown>>;

/** The sub-agent that a call goes to. It is fixed when the step is stored, whatever is edited afterwards. */
export interface Child {
  run: string;
  session: string;
  mode: SessionMode;
  agent: string;
  agentInner?: string;
  switchedOn?: true;
}

export interface Call {
  type: 'call';
  id: string;
  name: string;
  input: Record<string, unknown>;
  options?: ProviderOptions;
  child?: Child;
  /** For a remote tool, a hash of its address and its name there. The call goes only to a tool with this hash. */
  target?: string;
  /** The call waits for an answer from outside. One that waits for an approval is made only after that. */
  waits?: { kind: PendingKind; approver?: 'owner'; expiresAt: number };
  /** Set on a call that must not run: its error result, and the limit that it met, if any. */
  refused?: { detail: string; limit?: LimitName };
}

export type StepPart = { type: 'text' | 'reasoning'; text: string; options?: ProviderOptions } | Call;

export interface Step {
  model: string;
  /** The version of the agent that took the step. The first release stored none. */
  agentVersion?: number;
  parts: StepPart[];
  usage: Usage;
  /** Our estimate of the request, in tokens. Against `usage` it corrects later estimates. */
  estimate?: number;
  /** A hash of the model, instructions and tools that the step was made under. */
  frame?: string;
  /** With reasoning: a hash of the frame and all earlier messages, which is what its signature is bound to. */
  prefix?: string;
  /** The provider took the request only once images and PDFs were replaced by their names: all, or earlier turns'. */
  mediaRefused?: true | 'earlier';
  /** The reply was no valid answer. This tells the model why, in a message after it. */
  correction?: string;
  warnings?: string[];
}

/** The stored part of a run's receipt. */
export interface Recall {
  turn: number;
  reason: Reason;
  sent: number;
  summarized: number;
  omitted?: number;
}

/** An earlier turn that the caller supplied as history. */
export interface SeedTurn {
  prompt: string;
  output: string;
}

export interface Started {
  type: 'started';
  prompt: string;
  files?: InputFile[];
  seed?: SeedTurn[];
  recall: Recall;
  reset?: true;
  warnings?: string[];
}

export interface Result {
  type: 'result';
  call: string;
  name: string;
  /** Whole, however long. */
  text: string;
  /** When the model is shown only the start: how many UTF-16 units of it. */
  shown?: number;
  isError?: true;
  /** The run was stopped before the call had a result of its own. */
  stopped?: true;
  deliverables?: DeliverableRef[];
  /** The images that the model is shown with the text. */
  images?: FileRef[];
  /** The tokens that a sub-agent's run and all its descendants used. */
  childUsage?: Usage;
  /** What they wrote. */
  childDeliverables?: ChildDeliverable[];
  warnings?: string[];
}

/** Who answered a call that waited. Unless it was approved, its result follows. */
export interface Answered {
  type: 'answered';
  call: string;
  name: string;
  answer: 'approved' | 'denied' | 'result';
  reason?: string;
  keyId: string;
  answeredAt: number;
  /** The sub-agent's run that the approval lets start. */
  child?: Child;
}

/** A summary of the first `offset` characters of the oldest `turns`, as `summaryPlan` writes them out. */
export interface SummaryDraft {
  text: string;
  turns: number;
  /** The earlier summary is among the material, because it is too long to be carried along. */
  redo: boolean;
  offset: number;
}

/** A model call that is billed, and whose reply the session does not keep. */
export interface Discarded {
  type: 'discarded';
  reason: DiscardReason;
  model: string;
  usage: Usage;
  detail: string;
}

/** Takes content that a provider refuses out of all later requests. The log keeps it. */
export interface Withheld {
  type: 'withheld';
  what: 'lastResults' | 'results' | 'turn' | 'summary';
  /** For `results` and `turn`: its index in the state's `turns`. */
  turn?: number;
  cause: string;
}

/** `listing` names the session's deliverables, for a model that no longer sees where they were made. */
export type Compacted = { type: 'compacted'; listing?: string; model?: string; usage?: Usage } & (
  | { method: 'summarized'; turns: number; summary: string }
  /** The turns are too long for one request, and this is how far their summary has come. */
  | { method: 'summarizing'; draft: SummaryDraft }
  /** The oldest turns are left out of the open run only. The next run tries to summarise them again. */
  | { method: 'omitted'; turns: number; summaryToo?: true; cause: string }
  /** The oldest turns are dropped permanently, because an endpoint agent has no model to summarise them. */
  | { method: 'forgotten'; turns: number }
  /** The open run's first `steps` steps are cut short, and the first `skip` of those left out. */
  | { method: 'shortened'; steps: number; skip: number }
);

/** Holds all that the run's answer needs, so that reading a finished run takes one entry. */
export interface Ended {
  type: 'ended';
  status: FinalStatus;
  stopReason: string;
  error?: RunError;
  /** The last reply. It is stored in this entry, so that a crash cannot leave an answer without an end. */
  step?: Step;
  /** Deliverables that came with that reply. */
  produced?: DeliverableRef[];
  /** The output of a run that was cut off without a last reply. */
  partial?: string;
  /** The run's output, where that is not the text of `step`. */
  output?: string | null;
  /** The output is JSON that fits the run's schema. */
  structured?: true;
  /** Whether the run is a turn. Where format 1 leaves it out, a run is one if it took a step. */
  remembered?: boolean;
  /** It is a turn although it took no step, because it was stopped first. */
  promptOnly?: true;
  warnings?: string[];
  recall: Recall;
  startedAt: number;
  usage: Usage;
  treeUsage?: Usage;
  /** With children: the latest version of each deliverable that they wrote. The first release stored none. */
  childDeliverables?: ChildDeliverable[];
  /** The latest version of each that the run wrote. */
  deliverables?: DeliverableRef[];
  reset?: true;
}

export type EntryBody =
  | Started
  | { type: 'step'; step: Step }
  | Result
  | Compacted
  | Answered
  /** Between these two entries, a call in the run's tree waited for an answer, and the run's clock stood still. */
  | { type: 'paused' | 'resumed' }
  | Discarded
  | Withheld
  | Ended
  /** The session is again as it was after the entry `to`. This entry belongs to no run. */
  | { type: 'rewound'; to: number }
  /** The run's wake came while another was open: it holds its place in the order here. */
  | { type: 'parked' }
  /** A parked run that was cancelled before its turn. */
  | { type: 'dropped' };

/** Order comes from `seq`, which starts at 1 and never skips. `at` is for display and deadlines, never for order. */
export type Entry<Body extends EntryBody = EntryBody> = Body & { seq: number; run: string; at: number };

export const NO_USAGE: Usage = {
  inputTokens: 0,
  cachedInputTokens: 0,
  cacheWriteTokens: 0,
  outputTokens: 0,
  reasoningTokens: 0,
};

/** The sum. Usage that was stored in format 1 lacks two of the counts, and they come out as 0. */
export function addUsage(...usages: (Partial<Usage> | undefined)[]): Usage {
  const total = { ...NO_USAGE };
  for (const count of Object.keys(total) as (keyof Usage)[]) {
    for (const usage of usages) total[count] += usage?.[count] ?? 0;
  }
  return total;
}

export function callsOf(parts: StepPart[]): Call[] {
  return parts.filter((part) => part.type === 'call');
}

export function textOf(parts: StepPart[], type: 'text' | 'reasoning' = 'text'): string {
  return parts.map((part) => (part.type === type ? part.text : '')).join('');
}

export function outputOf(ended: Ended): string | null {
  if (ended.output !== undefined) return ended.output;
  return ended.step ? textOf(ended.step.parts) : (ended.partial ?? null);
}

export function deliveredBy(entry: EntryBody | undefined): DeliverableRef[] {
  if (entry?.type === 'result') return entry.deliverables ?? [];
  return entry?.type === 'ended' ? (entry.produced ?? []) : [];
}
