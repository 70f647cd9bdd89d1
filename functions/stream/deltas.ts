import type { Delta } from '../../shared/contract/streamed.ts';
import { type StepPart, textOf } from '../../shared/session/entries.ts';
import type { Draft, SessionLog } from '../../shared/store/log.ts';

export type DeltaEvent = Delta & ({ type: 'delta' } | { type: 'reasoning_delta' });

/** A step's text and its reasoning, each from its start, as far as they have been passed on. */
type Sent = Record<DeltaEvent['type'], string>;

const NOTHING: Sent = { delta: '', reasoning_delta: '' };

function lengthOf(sent: Sent): number {
  return sent.delta.length + sent.reasoning_delta.length;
}

/** Adds what the piece holds beyond `before`. A piece that would leave a gap adds nothing. */
function extended(before: Sent, { offset, text, reasoning = [] }: Draft): Sent {
  if (offset > lengthOf(before)) return before;
  const sent = { ...before };
  function addUpTo(end: number, type: DeltaEvent['type']): void {
    sent[type] += text.slice(lengthOf(sent) - offset, Math.max(0, end - offset));
  }
  for (const [start, end] of reasoning) {
    addUpTo(start, 'delta');
    addUpTo(end, 'reasoning_delta');
  }
  addUpTo(offset + text.length, 'delta');
  return sent;
}

function deltasBetween(before: Sent, after: Sent): DeltaEvent[] {
  return (['reasoning_delta', 'delta'] as const).flatMap((type) => {
    const offset = after[type].startsWith(before[type]) ? before[type].length : 0;
    return after[type].length > offset ? { type, text: after[type].slice(offset), offset } : [];
  });
}

/** Turns the overlapping drafts of a step into deltas, with no gap and nothing twice. */
export class Deltas {
  readonly #log: Pick<SessionLog, 'passages'>;
  #attempt?: string;
  #sent = NOTHING;

  constructor(log: Pick<SessionLog, 'passages'>) {
    this.#log = log;
  }

  async ofDraft(draft: Draft): Promise<DeltaEvent[]> {
    const before = draft.attempt === this.#attempt ? this.#sent : NOTHING;
    let sent = before;
    // A watcher who joins late, or falls behind, needs text that the draft has moved past.
    for await (const passage of draft.offset > lengthOf(before) ? this.#log.passages() : []) {
      if (passage.attempt === draft.attempt) sent = extended(sent, passage);
    }
    sent = extended(sent, draft);
    if (lengthOf(sent) === lengthOf(before)) return [];
    [this.#attempt, this.#sent] = [draft.attempt, sent];
    return deltasBetween(before, sent);
  }

  /** What was written after the last draft that was seen. */
  ofStep(parts: StepPart[]): DeltaEvent[] {
    const before = this.#sent;
    [this.#attempt, this.#sent] = [undefined, NOTHING];
    return deltasBetween(before, { delta: textOf(parts), reasoning_delta: textOf(parts, 'reasoning') });
  }
}
