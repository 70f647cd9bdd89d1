/** The marks between which open models write their reasoning, when their server does not take it out of the text. */
const TAGS = [
  ['<think>', '</think>'],
  ['<thinking>', '</thinking>'],
  ['<thought>', '</thought>'],
  ['<seed:think>', '</seed:think>'],
  ['[THINK]', '[/THINK]'],
  ['◁think▷', '◁/think▷'],
] as const;

/** White space is held while a tag may yet follow it, but not without end. */
const MOST_HELD = 1_000;

export interface Split {
  reasoning: string;
  text: string;
}

/**
 * Parts in-band reasoning from the answer as the text streams. Only tags at the start of a reply count, so that an
 * answer may speak of them. What could still become a tag is held back until the next piece decides.
 */
export class ThinkTags {
  #held = '';
  #closingTag: string | undefined;
  #hasReasoned = false;
  #isAnswering = false;

  push(delta: string): Split {
    if (this.#isAnswering) return { reasoning: '', text: delta };
    this.#held += delta;
    let reasoning = '';
    for (;;) {
      if (this.#closingTag) {
        const end = this.#held.indexOf(this.#closingTag);
        if (end < 0)
          return { reasoning: reasoning + this.#take(this.#held.length - this.#closingTag.length), text: '' };
        reasoning += this.#take(end);
        this.#take(this.#closingTag.length);
        this.#closingTag = undefined;
      }
      const start = this.#held.trimStart();
      const tags = TAGS.find(([opening]) => start.startsWith(opening));
      if (tags) {
        this.#held = start.slice(tags[0].length);
        this.#closingTag = tags[1];
        this.#hasReasoned = true;
      } else if (this.#held.length < MOST_HELD && TAGS.some(([opening]) => opening.startsWith(start))) {
        return { reasoning, text: '' };
      } else {
        this.#isAnswering = true;
        return { reasoning, text: this.end().text };
      }
    }
  }

  /** What is still held. Reasoning that was never closed is reasoning all the same. */
  end(): Split {
    const held = this.#take(this.#held.length);
    if (this.#closingTag) return { reasoning: held, text: '' };
    return { reasoning: '', text: this.#hasReasoned ? held.trimStart() : held };
  }

  #take(length: number): string {
    const taken = this.#held.slice(0, Math.max(0, length));
    this.#held = this.#held.slice(taken.length);
    return taken;
  }
}

/**
 * Some chat templates write the opening tag themselves, so the reply holds only the closing one. That shows only
 * once the tag has come. A tag that is quoted, follows a space, or stands in JSON or code is part of the answer.
 */
export function splitAtLoneClosingTag(text: string): Split | undefined {
  const end = text.indexOf('</think>');
  const before = text.slice(0, Math.max(0, end));
  if (end < 0 || /<think>|```|^\s*[{[]|[ `'"(]$/.test(before)) return undefined;
  return { reasoning: before, text: text.slice(end + '</think>'.length).trimStart() };
}
