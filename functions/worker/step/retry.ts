import { setTimeout as sleep } from 'node:timers/promises';
import { CONTEXT_TOKENS } from '../../../shared/contract/limits.ts';
import { idsOf } from '../../../shared/runs/ids.ts';
import { backOffMs } from '../../../shared/runtime/back-off.ts';
import { deadlineOf } from '../../../shared/session/next.ts';
import { turnCount } from '../../../shared/session/state.ts';
import { messageTokens } from '../../../shared/session/tokens.ts';
import type { Retrying } from '../../../shared/store/runs.ts';
import { callModel } from '../models/call.ts';
import type { Fault, FaultKind, ModelRequest, Reply } from '../models/types.ts';
import type { ActionScope } from '../run/scope.ts';
import { tokensLeft } from '../run/tree-limits.ts';
import { discard } from './discard.ts';
import { PROBE_PROMPT, recordProbe } from './probe.ts';

/** With the default first wait, this many rounds outlast an outage of five minutes. */
const OUTAGE_ROUNDS = 17;
/** With the default first wait, this many rounds take about eight seconds. */
const FEW_ROUNDS = 6;
/** Calls that break off after they have begun are billed, so far fewer of them are made. */
const MOST_BILLED_FAULTS = 6;
const MOST_RESAMPLES = 3;
const LONGEST_ASKED_WAIT_MS = 60_000;

const WORTH_WAITING: FaultKind[] = ['throttled', 'unavailable', 'unreachable'];
const WORTH_A_FALLBACK: FaultKind[] = [...WORTH_WAITING, 'quota', 'unknown'];

/** A request to one model, without what the run supplies. */
export type Question = Omit<ModelRequest, 'signal' | 'readFile'>;

export interface CallOutcome {
  question: Question;
  answer: Reply | Fault;
  /** The models that were passed over, and why. */
  warnings: string[];
}

type Failed = CallOutcome & { answer: Fault };

export function isFault(answer: Reply | Fault): answer is Fault {
  return 'error' in answer;
}

/**
 * How many rounds to try. A server that has never answered in this session gets few, because a wrong address is more
 * likely than an outage.
 */
function patience({ writer }: ActionScope, { kind }: Fault): number {
  const hasAnswered = turnCount(writer.state) + writer.open.stepCount > 0;
  return kind === 'unreachable' && !hasAnswered ? FEW_ROUNDS : OUTAGE_ROUNDS;
}

async function callOnce(scope: ActionScope, question: Question, signal: AbortSignal): Promise<Reply | Fault> {
  const { models, services, store, run } = scope;
  const answer = await callModel(models, {
    ...question,
    signal,
    readFile: (file) => store.blobs.getFile(file),
    beforeSend: () => scope.beforeCall().then(question.beforeSend),
  });
  if (!isFault(answer) || answer.kind === 'aborted') return answer;
  const { model } = question;
  const { code, detail } = answer.error;
  services.log.warn('model call failed', { ...idsOf(store, run), model, code, detail });
  if (answer.usage) await discard(scope, { reason: 'broken', model, usage: answer.usage, detail });
  return answer;
}

/**
 * Some servers answer 500 to a request that is too long, and waiting does not help. This sends a tiny request. If that
 * passes and the real one fails again, the caller treats the real one as too long.
 */
async function isUpForSmallRequests(scope: ActionScope, failed: Failed, signal: AbortSignal): Promise<boolean> {
  const { question, answer } = failed;
  const canShrink = question.messages.length > 1 && messageTokens(question.messages) > CONTEXT_TOKENS.min;
  if (answer.status !== 500 || !canShrink) return false;
  const messages: Question['messages'] = [{ role: 'user', content: [{ type: 'text', text: PROBE_PROMPT }] }];
  const probe = { ...question, messages, cache: false, beforeSend: undefined, onText: undefined };
  const probed = await callOnce(scope, probe, signal);
  await recordProbe(scope, question.model, probed);
  return !isFault(probed);
}

/**
 * Asks each model in turn until one answers. If all are throttled or down, it waits and tries them again. It waits here
 * because giving the message back to SQS would move it closer to the dead-letter queue. Every billed call that failed
 * is recorded, except one that `signal` aborted.
 */
export async function callWithRetries(
  scope: ActionScope,
  questions: Question[],
  signal = scope.signal,
): Promise<CallOutcome> {
  const { services, writer, limits, store, run } = scope;
  const passedOver = new Map<string, string>();
  let candidates = questions;
  let billed = 0;
  let resamples = 0;
  let takesSmallRequests = false;
  let noted: Retrying | undefined;

  for (let round = 1; ; round++) {
    const failed: Failed[] = [];
    for (const question of candidates) {
      const answer = await callOnce(scope, question, signal);
      passedOver.delete(question.model);
      const warnings = [...passedOver].map(([model, why]) => `The model "${model}" was passed over. ${why}`);
      if (!isFault(answer) || answer.kind === 'aborted') return { question, answer, warnings };

      const spent = answer.usage && (++billed >= MOST_BILLED_FAULTS || (await tokensLeft(scope)) <= 0);
      const resample = answer.kind === 'resample' && ++resamples < MOST_RESAMPLES;
      // A fallback that the key may not use must not end a run whose own model may yet recover.
      const movesOn = WORTH_A_FALLBACK.includes(answer.kind) || (answer.kind === 'denied' && question !== questions[0]);
      if (spent || !(resample || movesOn)) return { question, answer, warnings };
      failed.push({ question, answer, warnings });
      if (resample) break;
      passedOver.set(question.model, answer.error.detail);
    }

    const [first] = failed;
    if (!first) throw new Error('A model call needs a model');
    if (takesSmallRequests && first.answer.status === 500)
      return { ...first, answer: { ...first.answer, kind: 'overflow' } };
    takesSmallRequests = round === FEW_ROUNDS && (await isUpForSmallRequests(scope, first, signal));

    const hopeless = failed.filter(
      ({ answer }) =>
        answer.kind !== 'resample' && !(WORTH_WAITING.includes(answer.kind) && round < patience(scope, answer)),
    );
    candidates = candidates.filter((question) => !hopeless.some((one) => one.question === question));
    const askedMs = Math.min(...failed.filter((one) => !hopeless.includes(one)).map(({ answer }) => answer.waitMs));
    const leastMs = Math.min(askedMs, LONGEST_ASKED_WAIT_MS);
    const waitMs = backOffMs(round, { firstMs: services.settings.models.retryMs, leastMs });
    // A run that would time out while it waits fails now instead, with the provider's reason.
    if (candidates.length === 0 || services.now() + waitMs >= deadlineOf(writer.open, limits)) {
      return { ...first, warnings: [] };
    }
    scope.measure({ ModelRetries: 1 });
    const { seq } = writer.state;
    const { code } = first.answer.error;
    // An outage costs one write, however many rounds it lasts, unless its cause changes or a call of it is billed.
    if (noted?.seq !== seq || noted.code !== code) {
      noted = { seq, code, since: noted?.since ?? services.now() };
      await store.runs.setRetrying(run.id, noted);
    }
    // After an abort the next call returns at once, as `aborted`.
    await sleep(waitMs, undefined, { signal }).catch(() => {});
  }
}
