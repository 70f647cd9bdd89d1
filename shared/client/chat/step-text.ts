import type { ChatChunk } from './message.ts';

const KINDS = ['reasoning', 'text'] as const;
export type Kind = (typeof KINDS)[number];
export type Written = Record<Kind, string>;

export const UNWRITTEN: Written = { reasoning: '', text: '' };

/** The step's writing after a delta. Reasoning that starts over means that the whole step does. */
export function withDelta(before: Written, kind: Kind, { text, offset }: { text: string; offset: number }): Written {
  const kept = kind === 'reasoning' && offset < before.reasoning.length ? UNWRITTEN : before;
  return { ...kept, [kind]: before[kind].slice(0, offset) + text };
}

/** Shows one step's reasoning and text as they grow. A step that is tried again replaces what was shown of it. */
export class StepText {
  written = UNWRITTEN;
  #open?: Kind;

  *show(next: Written): Generator<ChatChunk> {
    if (KINDS.some((kind) => !next[kind].startsWith(this.written[kind]))) {
      yield { type: 'reset-step' };
      [this.written, this.#open] = [UNWRITTEN, undefined];
    }
    for (const kind of KINDS) {
      const delta = next[kind].slice(this.written[kind].length);
      if (!delta) continue;
      if (this.#open !== kind) {
        yield* this.close();
        yield { type: `${kind}-start`, id: kind };
        this.#open = kind;
      }
      yield { type: `${kind}-delta`, id: kind, delta };
    }
    this.written = next;
  }

  *close(): Generator<ChatChunk> {
    if (this.#open) yield { type: `${this.#open}-end`, id: this.#open };
    this.#open = undefined;
  }
}
