/** Calls that wait for an approval or for a client's result. The api stores an answer, and only a worker acts on it. */
import type { Answered, Call } from '../../../shared/session/entries.ts';
import { waitingCalls } from '../../../shared/session/next.ts';
import type { Answer, CallerReply } from '../../../shared/store/answers.ts';
import type { RunScope } from '../run/scope.ts';
import { appendResult, type CallResult } from './results.ts';

function verdictOf(reply: CallerReply): Answered['answer'] {
  if ('output' in reply) return 'result';
  return reply.approve ? 'approved' : 'denied';
}

function resultOf(call: Call, answer: Answer): CallResult | undefined {
  if (answer === 'closed') {
    const text =
      call.waits?.kind === 'approval'
        ? 'The call was not made: nobody approved it in time.'
        : 'The call has failed: nobody answered it in time.';
    return { text, isError: true, warnings: [`A call to "${call.name}" expired without an answer.`] };
  }
  const { reply } = answer;
  if ('output' in reply) return { text: reply.output, isError: reply.isError };
  if (reply.approve) return undefined;
  return {
    text: `The call was denied, and not made.${reply.reason ? ` The reason: ${reply.reason}` : ''}`,
    isError: true,
  };
}

async function record({ writer, run }: RunScope, call: Call, answer: Answer): Promise<void> {
  if (answer === 'closed' || writer.open.answers?.some((earlier) => earlier.call === call.id)) return;
  const { reply, keyId, at: answeredAt } = answer;
  const verdict = verdictOf(reply);
  await writer.append(run.id, () => ({
    type: 'answered',
    call: call.id,
    name: call.name,
    answer: verdict,
    reason: 'approve' in reply ? reply.reason : undefined,
    keyId,
    answeredAt,
    child: verdict === 'approved' ? call.child : undefined,
  }));
}

/** Logs the answers that have come, and closes the calls that have expired. True if a call was approved. */
export async function takeAnswers(scope: RunScope): Promise<boolean> {
  const { writer, store, run, services } = scope;
  const calls = waitingCalls(writer.open);
  const stillOpen = calls.length > 0 ? await store.answers.stillOpen(run.id, calls) : [];
  let approved = false;
  for (const call of calls.filter((one) => !stillOpen.includes(one))) {
    const expired = (call.waits?.expiresAt ?? 0) <= services.now();
    const answer = await (expired ? store.answers.give(run.id, call.id, 'closed') : store.answers.get(run.id, call.id));
    if (!answer) continue;
    await record(scope, call, answer);
    const result = resultOf(call, answer);
    if (result) await appendResult(scope, call, result);
    else approved = true;
  }
  return approved;
}

/** The result of a call whose tool came to need an approval after the model had been offered it. */
export function newlyMarked({ name }: Call): CallResult {
  return { text: `"${name}" has just been changed to need an approval. Call it again to ask for one.`, isError: true };
}

/** Closes the waiting calls of a run that is ending. They can no longer be answered, and each gets an error result. */
export async function closeWaitingCalls(scope: RunScope): Promise<void> {
  for (const call of waitingCalls(scope.writer.open)) {
    await scope.store.answers.give(scope.run.id, call.id, 'closed');
    const text = 'The run was stopped while this call waited for an answer, so the call was not made.';
    await appendResult(scope, call, { text, isError: true, stopped: true });
  }
}
