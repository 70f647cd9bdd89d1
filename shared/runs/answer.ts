import { isDeepStrictEqual } from 'node:util';
import type { Me } from '../contract/access.ts';
import type { AnswerInput } from '../contract/pending.ts';
import { Problem } from '../contract/problem.ts';
import { isFinal } from '../contract/runs.ts';
import { RunSecrets } from '../contract/secrets.ts';
import { validate } from '../contract/validate.ts';
import { openSecrets, sealSecrets } from '../runtime/sealing.ts';
import type { Services } from '../runtime/services.ts';
import { waitingCalls } from '../session/next.ts';
import type { Answer, CallerReply } from '../store/answers.ts';
import type { StoredRun } from '../store/runs.ts';
import type { ThreadStore } from '../store/thread-store.ts';
import { isOwnersToAnswer } from '../views/visible.ts';
import { isStoppedFromAbove, topOf } from './ancestors.ts';

/** Who answers which call. */
export interface Answerer {
  services: Services;
  store: ThreadStore;
  run: StoredRun;
  callId: string;
  caller: Me;
}

function replyOf(input: AnswerInput): CallerReply {
  if ('output' in input) return { output: input.output, isError: input.isError ?? false };
  return { approve: input.approve, ...(input.reason && { reason: input.reason }) };
}

function checkAnswerer({ owner }: Me, call: { kind: string; approver?: string }): void {
  if (owner === undefined || isOwnersToAnswer(call)) return;
  throw new Problem(
    'forbidden',
    'callId: an owner key approves only calls marked approval: "owner"; this one needs a key of the workspace\'s own.',
  );
}

/** The new values join the tree's secrets, in the place of any with the same names. */
async function renewSecrets({ services, store, run, caller }: Answerer, fresh: RunSecrets): Promise<void> {
  let top = await topOf(store, run);
  if (caller.agents && (top.attachment || !caller.agents.includes((await top.request()).agent))) {
    throw new Problem(
      'forbidden',
      'secrets: this key could not have started the run, so it may not change them; leave them out.',
    );
  }
  // Two answers may bring secrets at once. The one whose write comes second merges again.
  while (!isFinal(top.status)) {
    const kept = top.secrets && (await openSecrets(services, store.ref, top.id, top.secrets));
    const all = validate(RunSecrets, { ...kept, ...fresh }, 'secrets');
    if (await store.runs.setSecrets(top, await sealSecrets(services, store.ref, top.id, all))) return;
    const again = await store.runs.get(top.id);
    if (!again || again.secretsVersion === top.secretsVersion) return;
    top = again;
  }
}

/** Stores the answer if the call still waits. Returns the answer that stands. */
async function give(answerer: Answerer, input: AnswerInput): Promise<Answer> {
  const { services, store, run, callId, caller } = answerer;
  const { open } = await store.log(run.session).load();
  const waits = open?.run === run.id && waitingCalls(open).find(({ id }) => id === callId)?.waits;
  if (!waits) {
    // It may have been answered or closed since the caller of this function looked.
    const answer = await store.answers.get(run.id, callId);
    if (answer) return answer;
    throw new Problem(
      'call_not_found',
      `callId: the run ${run.id} has no call "${callId}" that waits; use the "run" and "callId" of an item of "pending".`,
    );
  }
  checkAnswerer(caller, waits);
  const now = services.now();
  if (waits.expiresAt <= now || run.stop || (await isStoppedFromAbove(store, run, now))) return 'closed';
  if ((waits.kind === 'approval') !== 'approve' in input) {
    const wanted = waits.kind === 'approval' ? '{approve, reason?}' : '{output, isError?}';
    throw new Problem('invalid_request', `body: this call waits for ${wanted}; send that.`);
  }

  // The secrets and the due time are written before the answer, because a worker may act on the answer at once. The due
  // time makes the janitor wake the run if the wake is lost.
  if (input.secrets && Object.keys(input.secrets).length > 0) await renewSecrets(answerer, input.secrets);
  await store.runs.postpone(run, now + services.settings.overdueSeconds * 1000);
  return store.answers.give(run.id, callId, {
    reply: replyOf(input),
    keyId: caller.keyId,
    approver: waits.approver,
    at: now,
  });
}

/** Answers a call that waits, and wakes its run. The first answer wins, and repeating it is harmless. */
export async function answerCall(answerer: Answerer, input: AnswerInput): Promise<void> {
  const { store, run, callId, caller } = answerer;
  const answer = (await store.answers.get(run.id, callId)) ?? (await give(answerer, input));
  if (answer === 'closed') {
    throw new Problem('call_closed', 'callId: the call has expired, or its run was stopped; send the prompt again.');
  }
  checkAnswerer(caller, { kind: 'approve' in answer.reply ? 'approval' : 'result', approver: answer.approver });
  // The request that stored the answer may have died before its wake.
  if (!isFinal(run.status)) await store.wake(run);
  if (!isDeepStrictEqual(answer.reply, replyOf(input))) {
    throw new Problem('call_answered', "callId: the call has been given another answer; the run's timeline shows it.");
  }
}
