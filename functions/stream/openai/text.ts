import type { Delta } from '../../../shared/contract/streamed.ts';

const BREAK = '\n\n';

/**
 * A run's steps as one text that only grows, since a chat stream cannot take anything back. Each step is a paragraph.
 * So is a step that starts over, unless it says the same again. Every method returns what to append.
 */
export class GrowingText {
  /** What was sent of the step in hand. */
  #sent = '';
  /** The current try at that step, as far as it is known without a gap. */
  #draft = '';
  #lastStep = '';
  #begun = false;

  delta({ text, offset }: Delta): string {
    if (offset === 0) this.#draft = '';
    if (offset === this.#draft.length) this.#draft += text;
    return this.#sent.startsWith(this.#draft) ? '' : this.#reach(this.#draft);
  }

  step(text: string): string {
    const rest = text === this.#sent || !text ? '' : this.#reach(text);
    [this.#sent, this.#draft, this.#lastStep] = ['', '', text || this.#lastStep];
    return rest;
  }

  /** The output is the last step's text, unless a limit cut a step short. */
  end(output: string): string {
    return output === this.#lastStep ? '' : this.step(output);
  }

  #reach(text: string): string {
    const continues = this.#sent && text.startsWith(this.#sent);
    const added = continues ? text.slice(this.#sent.length) : (this.#begun ? BREAK : '') + text;
    [this.#sent, this.#begun] = [text, true];
    return added;
  }
}
