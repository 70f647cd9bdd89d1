import type { Delta } from '../../shared/contract/streamed.ts';
import type { Draft, SessionLog } from '../../shared/store/log.ts';

/** Turns the overlapping drafts of a step into deltas, with no gap and nothing twice. */
export class Deltas {
  readonly #log: SessionLog;
  #attempt?: string;
  /** The attempt's text from its start, as far as it has been passed on. */
  #sent = '';

  constructor(log: SessionLog) {
    this.#log = log;
  }

  async ofDraft(draft: Draft): Promise<Delta | undefined> {
    let text = draft.attempt === this.#attempt ? this.#sent : '';
    const offset = text.length;
    const join = (piece: Draft): void => {
      if (piece.attempt === draft.attempt && piece.offset <= text.length)
        text += piece.text.slice(text.length - piece.offset);
    };
    // A watcher who joins late, or falls behind, needs text that the draft has moved past.
    if (draft.offset > offset) for await (const passage of this.#log.passages()) join(passage);
    join(draft);
    if (text.length === offset) return undefined;
    [this.#attempt, this.#sent] = [draft.attempt, text];
    return { text: text.slice(offset), offset };
  }

  /** What was written after the last draft that was seen. */
  ofStep(text: string): Delta | undefined {
    const offset = text.startsWith(this.#sent) ? this.#sent.length : 0;
    [this.#attempt, this.#sent] = [undefined, ''];
    return text.length > offset ? { text: text.slice(offset), offset } : undefined;
  }
}
