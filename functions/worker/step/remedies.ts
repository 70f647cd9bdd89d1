import type { Message } from '../../../shared/session/context.ts';
import { history } from '../../../shared/session/context.ts';
import { halvedBudget } from '../../../shared/session/context-window.ts';
import type { Step, Withheld } from '../../../shared/session/entries.ts';
import { lastCalls } from '../../../shared/session/next.ts';
import { frameTokens, messageTokens } from '../../../shared/session/tokens.ts';
import { withoutMedia } from '../../../shared/session/withhold.ts';
import type { Fault } from '../models/types.ts';
import type { ActionScope } from '../run/scope.ts';
import { type Diagnosis, diagnose } from './diagnose.ts';
import { modelsOf } from './model-choice.ts';
import type { Question } from './retry.ts';

const MOST_HALVINGS = 3;
const MOST_DIAGNOSES = 4;

export type Refusal = Pick<Fault, 'kind' | 'said' | 'error'>;

function count(messages: Message[], type: 'file' | 'reasoning'): number {
  return messages.flatMap(({ content }) => content).filter((part) => part.type === type).length;
}

/** What one step tries after the provider has refused its request, and what the request gives up as a result. */
export class Remedies {
  /** Images and PDFs are sent by name: those of earlier turns, or all. */
  media?: Step['mediaRefused'];
  /**
   * Images and PDFs are left out of this step only, because nothing proves that the agent's main model refuses them.
   */
  mediaForThisStepOnly = false;
  withoutReasoning = false;
  /** The provider found the request too long, so it must fit this smaller budget. */
  overflow?: { contextTokens: number; refusal: Refusal };

  readonly #scope: ActionScope;
  #repeated = false;
  #halvings = 0;
  #diagnoses = 0;
  #diagnosis?: Diagnosis;

  constructor(scope: ActionScope) {
    this.#scope = scope;
  }

  /** True if the request is worth sending again. */
  async respondTo(refusal: Refusal, question: Question): Promise<boolean> {
    switch (refusal.kind) {
      case 'overflow':
        return this.#halve(refusal, question);
      case 'filtered':
        return this.#afterFilter(refusal, question);
      case 'media':
        this.mediaForThisStepOnly ||= question.model !== modelsOf(this.#scope).usable[0];
        return this.#dropMedia(question) || this.#afterUnexplained(refusal, question);
      case 'refused':
        return this.#afterUnexplained(refusal, question);
      default:
        return false;
    }
  }

  async #afterFilter(refusal: Refusal, question: Question): Promise<boolean> {
    const { open } = this.#scope.writer;
    if (open.stepCount === 0) return (await this.#diagnose(refusal, question)).kind === 'content';
    // The provider accepted everything else one step ago, so the new results must be the cause. This run fails, and
    // withholding them lets later runs succeed.
    if (lastCalls(open).length > 0) await this.#withhold({ what: 'lastResults' }, refusal);
    return false;
  }

  /** Handles a refusal whose cause is unknown. The remedies that lose no content are tried first. */
  async #afterUnexplained(refusal: Refusal, question: Question): Promise<boolean> {
    const { messages, tools, outputSchema } = question;
    const hasReasoning = count(messages, 'reasoning') > 0;
    const blamesReasoning = hasReasoning && /signature|thinking|reasoning/i.test(refusal.said);
    // Some servers refuse a request for what the model wrote, such as a malformed call, and the next sample may pass.
    const mayVary = tools.length > 0 || outputSchema || messages.length > 1 || count(messages, 'file') > 0;
    if (!this.#repeated && mayVary && !blamesReasoning) {
      this.#repeated = true;
      return true;
    }
    if (hasReasoning) {
      this.withoutReasoning = true;
      return true;
    }

    if (this.#diagnosis?.kind === 'size') return this.#halve(refusal, question);
    if (this.#diagnosis?.kind !== 'elsewhere') {
      // After a diagnosis of `size`, the request is sent once more unchanged, because a brief outage looks the same.
      if ((await this.#diagnose(refusal, question)).kind !== 'elsewhere') return true;
    }
    const dropped = this.#dropMedia(question, { all: true });
    this.mediaForThisStepOnly ||= dropped;
    return dropped;
  }

  async #diagnose(refusal: Refusal, question: Question): Promise<Diagnosis> {
    const filtered = refusal.kind === 'filtered';
    const diagnosis: Diagnosis =
      ++this.#diagnoses > MOST_DIAGNOSES ? { kind: 'elsewhere' } : await diagnose(this.#scope, question, { filtered });
    if (diagnosis.kind === 'content') await this.#withhold(diagnosis, refusal);
    this.#diagnosis = diagnosis;
    return diagnosis;
  }

  #withhold({ what, turn }: Pick<Withheld, 'what' | 'turn'>, { error }: Refusal): Promise<void> {
    const cause = `The provider refused a request that held this content (${error.code}).`;
    return this.#scope.writer.append(this.#scope.run.id, () => ({ type: 'withheld', what, turn, cause }));
  }

  #halve(refusal: Refusal, question: Question): boolean {
    if (++this.#halvings > MOST_HALVINGS) return false;
    const estimate = frameTokens(question) + messageTokens(question.messages);
    this.overflow = { refusal, contextTokens: halvedBudget(this.#scope.writer.state, { frame: question, estimate }) };
    return true;
  }

  /**
   * Leaves out the images and PDFs of earlier turns first, and the newest prompt's only after that. A provider may
   * limit their number, as Bedrock does to five documents. Returns false if there is nothing left to leave out.
   */
  #dropMedia({ messages }: Question, { all = false } = {}): boolean {
    const sent = count(messages, 'file');
    if (sent === 0 || this.media === true) return false;
    const newest = count(history(withoutMedia(this.#scope.writer.state, 'earlier'), '').messages, 'file');
    this.media = !all && newest < sent ? 'earlier' : true;
    return true;
  }
}
