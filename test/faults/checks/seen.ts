import type { Usage } from '../../../shared/contract/runs.ts';
import type { Json } from '../../support/providers/types.ts';
import type { Invocation } from '../sim/lambdas.ts';
import type { Fault } from '../sim/weather.ts';
import type { Life } from './lives.ts';
import type { Billed } from './totals.ts';

/** One call from a worker to the model, a tool or the endpoint agent. */
export interface Call {
  kind: 'step' | 'summary' | 'probe' | 'tool' | 'endpoint';
  from: Invocation;
  session: string;
  at: number;
  /** When the worker last came out of a stall, before this call. */
  thawedAt: number;
  /** Of the task. For a summary or a probe it is that of the session's open run. */
  marker: string;
  /** What a tool or the endpoint agent was sent as the run's id, and as the idempotency key. */
  run?: string;
  key?: string;
  /** Where a tool was called, and with what. */
  path?: string;
  input?: Json;
  /** The secret that came in its header. */
  token?: string;
  /** The markers of the turns that came with it, and the notes before the first. */
  earlier?: string[];
  notes?: string;
  /** How many steps of the task came before. */
  step?: number;
  fault?: Fault;
  filtered?: boolean;
  /** What the model reported at the end of its reply. */
  usage?: Usage;
  /** It may be billed and the model reported no usage, so the worker must estimate it. */
  estimated?: boolean;
}

/** A person's answer to a call that waited. Its outcome is `taken` or the code of a 409, once the service has said. */
export interface Answer {
  marker: string;
  body: Json;
  sentAt: number;
  outcome?: string;
}

/** An edit that marks `look` for approval, takes the mark off `pay`, or points `pay` elsewhere. */
export interface Remark {
  workspace: string;
  agent: string;
  change: 'add' | 'remove' | 'move';
  sentAt: number;
  answeredAt?: number;
}

/** What was observed during a schedule, and is judged at its end. */
export interface Seen {
  violations: string[];
  /** Runs that a caller was answered for, with the times of that request's first try and of its answer. */
  accepted: { workspace: string; thread: string; run: string; sentAt: number; answeredAt: number }[];
  /** Every run that the API showed. */
  shown: Json[];
  /** All events but deltas that each watcher was sent, over all its connections. */
  streams: { run: string; events: Json[] }[];
  calls: Call[];
  /** Calls that a top-level run showed as pending while nothing was under way. */
  surfaced: { top: string; callId: string }[];
  /** Workspaces that got a webhook before their first run, and each request that a receiver took. */
  hooked: Set<string>;
  events: { workspace: string; id: string; type: string; data: Json }[];
  /** Each text that the model or the endpoint agent began to send for a step, and whether it was a whole reply. */
  written: { marker: string; text: string; whole: boolean }[];
  /** Markers of the tasks that the model has answered. */
  answered: Set<string>;
  errors: (Invocation & { error: Error })[];
  /** By "thread's inner id#run". */
  billed: Map<string, Billed>;
  /** Threads as they were when they were deleted. */
  ended: Life[];
  /** "workspace" or "workspace/thread", once someone has asked for its deletion or given it a retention. */
  doomed: Set<string>;
  /** Owners whose erasure someone has asked for. */
  erasedOwners: Set<string>;
  /** Runs that a caller has tried to cancel, each with the time of the first answer to that. */
  cancelled: Map<string, number>;
  /** For each run that was marked to stop, the length of its session's log at that moment. */
  stoppedAt: Map<string, number>;
  /** Markers of requests that their caller gave up on. */
  abandoned: Set<string>;
  /** Markers of requests whose stored data has been lost. */
  lost: Set<string>;
  /** Markers of the runs that were sent when all else was over. */
  later: Set<string>;
  /** Runs whose wake was dead-lettered, and their sessions. */
  deadLettered: Set<string>;
  deadLetteredIn: Set<string>;
  /** By marker: each call that a top-level run showed as pending, with when it was first and last seen so. */
  pending: Map<string, Json>;
  answers: Answer[];
  /** The run that each answered rewind named. */
  rewound: string[];
  /** By thread: the markers that a fork must and must not have, and whether a caller was told that it exists. */
  forks: Map<string, { has: string[]; lacks: string[]; promised?: true }>;
  /** A schedule has one at most. */
  remark?: Remark;
  /** For each session, the marker of the run that started last, and the number of its last entry that was progress. */
  sessions: Map<string, { marker: string; seq: number }>;
  /** Each worker that died or stalled past its lease, with its session's last progress at that time. */
  deaths: { session: string; seq: number }[];
  /** Sessions in which a worker met a fault of AWS. */
  troubled: Set<string>;
  /** Whether a user has changed the mode of an attachment. */
  switched?: boolean;
}

export function nothingSeen(): Seen {
  return {
    violations: [],
    accepted: [],
    shown: [],
    streams: [],
    calls: [],
    surfaced: [],
    hooked: new Set(),
    events: [],
    written: [],
    answered: new Set(),
    errors: [],
    billed: new Map(),
    ended: [],
    doomed: new Set(),
    erasedOwners: new Set(),
    cancelled: new Map(),
    stoppedAt: new Map(),
    abandoned: new Set(),
    lost: new Set(),
    later: new Set(),
    deadLettered: new Set(),
    deadLetteredIn: new Set(),
    pending: new Map(),
    answers: [],
    rewound: [],
    forks: new Map(),
    sessions: new Map(),
    deaths: [],
    troubled: new Set(),
  };
}

export function isDoomed(
  seen: Seen,
  { workspace, id, owner }: { workspace?: string; id?: string; owner?: string },
): boolean {
  return seen.doomed.has(workspace) || seen.doomed.has(`${workspace}/${id}`) || seen.erasedOwners.has(owner);
}
