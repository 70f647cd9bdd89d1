import type { Deliverable, Mode } from '../contract/runs.ts';
import type { TimelineEntry } from '../contract/sessions.ts';
import { type Cut, isWithin } from '../session/cut.ts';
import {
  addUsage,
  type Child,
  type Compacted,
  callsOf,
  type DeliverableRef,
  type Entry,
  outputOf,
  type Step,
  textOf,
} from '../session/entries.ts';
import { fileInfo } from '../session/files.ts';
import { receipt } from '../session/receipt.ts';
import { stepWarnings, withheldWarning } from '../session/warnings.ts';
import { visibleEntry } from './visible.ts';

/** Timeline numbers for each stored entry: room for a reply, its deliverables and the end. */
const PLACES = 100;

/** A session as an answer names it. `url` is the session's own. */
export interface SessionLink {
  id: string;
  mode: Mode;
  url: string;
  /** Its entries show only what an owner may see. */
  hidesTraces: boolean;
  /** The stretches of its log that rewinds have undone. */
  cuts?: Cut[];
}

type Shown<From = TimelineEntry> = From extends unknown ? Omit<From, 'seq' | 'run' | 'at'> : never;

/** The stored entry behind a timeline `seq`. */
export function storedSeq(timelineSeq: number): number {
  return Math.floor(timelineSeq / PLACES);
}

export function timestamp(milliseconds: number): string {
  return new Date(milliseconds).toISOString();
}

/** A rewind frees a version's number, so the link to an undone one also names the run that wrote it. */
export function deliverableLink(
  session: Pick<SessionLink, 'url'>,
  file: Omit<DeliverableRef, 'blob'>,
  undoneRun?: string,
): Deliverable {
  const url = `${session.url}/deliverables/${encodeURIComponent(file.name)}?version=${file.version}`;
  return { ...fileInfo(file), version: file.version, url: undoneRun ? `${url}&run=${undoneRun}` : url };
}

function childLink(child: Child | undefined): { childRun?: string; childSession?: string } {
  return child ? { childRun: child.run, childSession: child.session } : {};
}

function showStep(step: Step): Shown {
  const { model, parts, usage, correction } = step;
  const warnings = [...stepWarnings(step), ...(correction ? [correction] : [])];
  const toolCalls = callsOf(parts).map(({ id, name, input, child, waits }) => ({
    id,
    name,
    input,
    // A sub-agent that waits for an approval has no run yet. The approval's entry names it.
    ...(waits ? { waitsFor: waits.kind, approver: waits.approver } : childLink(child)),
  }));
  const reasoning = textOf(parts, 'reasoning') || null;
  return {
    type: 'step',
    model,
    agentVersion: step.agentVersion ?? null,
    text: textOf(parts),
    reasoning,
    toolCalls,
    usage: addUsage(usage),
    warnings,
  };
}

function showCompacted(entry: Compacted): Shown {
  const { model, usage } = entry;
  const billed = usage && { model, usage: addUsage(usage) };
  const shown = { type: 'compacted', summary: null, turns: 'turns' in entry ? entry.turns : 0, ...billed } as const;
  switch (entry.method) {
    case 'summarized':
      return { ...shown, method: 'summarized', summary: entry.summary, detail: 'The oldest turns were summarised.' };
    case 'summarizing':
      return {
        ...shown,
        method: 'summarized',
        summary: entry.draft.text,
        detail: 'A long turn is being summarised in pieces.',
      };
    case 'omitted':
      return { ...shown, method: 'omitted', detail: `This run goes without the oldest turns. ${entry.cause}` };
    case 'forgotten':
      return { ...shown, method: 'omitted', detail: 'The oldest turns are no longer sent to the endpoint.' };
    case 'shortened':
      return { ...shown, method: 'shortened', detail: "This run's older steps were cut short." };
  }
}

function show(entry: Entry, session: SessionLink, undoneRun?: string): Shown[] {
  const deliverables = (files: DeliverableRef[] = []): Shown[] =>
    files.map((file) => ({ type: 'deliverable', ...deliverableLink(session, file, undoneRun) }));
  switch (entry.type) {
    case 'started': {
      const { prompt, files = [], recall } = entry;
      return entry.reset
        ? []
        : [{ type: 'started', prompt, files: files.map(fileInfo), receipt: receipt(session, recall) }];
    }
    case 'step':
      return [showStep(entry.step)];
    case 'result': {
      const { call: callId, name, text: output, isError = false, stopped } = entry;
      return [{ type: 'tool_result', callId, name, output, isError, stopped }, ...deliverables(entry.deliverables)];
    }
    case 'compacted':
      return [showCompacted(entry)];
    case 'answered': {
      const { call: callId, name, answer, reason = null, keyId, answeredAt, child } = entry;
      return [
        {
          type: 'answered',
          callId,
          name,
          answer,
          reason,
          keyId,
          answeredAt: timestamp(answeredAt),
          ...childLink(child),
        },
      ];
    }
    case 'discarded': {
      const { reason, model, usage, detail } = entry;
      return [{ type: 'discarded', reason, model, usage, detail }];
    }
    case 'withheld':
      return [{ type: 'withheld', detail: withheldWarning(entry) }];
    case 'ended': {
      const { status, stopReason, error = null, warnings = [], usage, step } = entry;
      return [
        ...(entry.reset ? [{ type: 'reset' } as const] : []),
        ...(step ? [showStep(step)] : []),
        ...deliverables(entry.produced),
        {
          type: 'ended',
          status,
          stopReason,
          output: outputOf(entry),
          error,
          warnings,
          receipt: receipt(session, entry.recall, entry.remembered),
          usage: addUsage(usage),
        },
      ];
    }
    default:
      return [];
  }
}

/** How one stored entry shows: as none, one or several, in order. */
export function timelineOf(entry: Entry, session: SessionLink): TimelineEntry[] {
  const { run, seq, at } = entry;
  const rewound = session.cuts?.some((cut) => isWithin(cut, seq)) || undefined;
  const whole = show(entry, session, rewound && run).map((shown, place) => ({
    seq: seq * PLACES + place,
    run,
    at: timestamp(at),
    ...(rewound && { rewound }),
    ...shown,
  }));
  return session.hidesTraces ? whole.flatMap((shown) => visibleEntry(shown, session.mode) ?? []) : whole;
}
