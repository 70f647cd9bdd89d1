/** Calls that wait, put to the host's user as forms. The host fills in the responses; its model never can. */
import {
  CLIENT_CAPABILITIES_META_KEY,
  type InputRequiredResult,
  inputRequired,
  inputResponse,
  type ServerContext,
} from '@modelcontextprotocol/server';
import { AnswerInput, type PendingCall } from '../../../shared/contract/pending.ts';
import { Problem } from '../../../shared/contract/problem.ts';
import { validate } from '../../../shared/contract/validate.ts';
import { callKey, visibleJson } from '../../../shared/contract/waiting-note.ts';
import { answerCall } from '../../../shared/runs/answer.ts';
import { blockingCall } from '../../../shared/runs/blocked.ts';
import { findRun } from '../../../shared/runs/find.ts';
import type { StoredRun } from '../../../shared/store/runs.ts';
import type { ThreadStore } from '../../../shared/store/thread-store.ts';
import { pendingCalls } from '../../../shared/views/pending.ts';
import type { McpCall } from './threads.ts';

/** Only the revision 2026-07-28 sends capabilities with each request. The older one needs a session to ask in. */
export function showsForms({ mcpReq }: ServerContext): boolean {
  const { elicitation } = Object(Object(mcpReq.envelope)[CLIENT_CAPABILITIES_META_KEY]);
  return Boolean(elicitation && (elicitation.form || !elicitation.url));
}

function formOf({ kind, name, input }: PendingCall): ReturnType<typeof inputRequired.elicit> {
  const shown = visibleJson(input, 2);
  if (kind !== 'approval') {
    return inputRequired.elicit({
      message: `"${name}" needs your answer to:\n${shown}`,
      requestedSchema: {
        type: 'object',
        properties: { output: { type: 'string', title: 'Answer' } },
        required: ['output'],
      },
    });
  }
  return inputRequired.elicit({
    message: `Approve this call to "${name}"?\n${shown}`,
    requestedSchema: {
      type: 'object',
      properties: {
        approve: { type: 'boolean', title: 'Approve', default: false },
        reason: { type: 'string', title: 'Reason, if you deny it', maxLength: 4096 },
      },
      required: ['approve'],
    },
  });
}

/** The host sends the same request again, with the responses and with `handle`, which finds the run. */
export function askHost(calls: PendingCall[], handle: string): InputRequiredResult {
  const inputRequests = Object.fromEntries(calls.map((call) => [callKey(call), formOf(call)]));
  return inputRequired({ inputRequests, requestState: handle });
}

/** Undefined for a form that was dismissed, which leaves its call waiting. */
function answerOf({ mcpReq }: ServerContext, call: PendingCall): AnswerInput | undefined {
  const response = inputResponse(mcpReq.inputResponses, callKey(call));
  if (response.kind !== 'elicit' || response.action === 'cancel') return undefined;
  const isApproval = call.kind === 'approval';
  if (response.action === 'decline') {
    return isApproval ? { approve: false } : { output: 'The user declined to answer.', isError: true };
  }
  const { approve, reason, output } = response.content ?? {};
  return validate(AnswerInput, isApproval ? { approve, reason } : { output }, 'inputResponses');
}

/** Gives the host's responses to the calls that still hold the run up. True if its user dismissed a form. */
export async function takeResponses(
  { services, caller }: McpCall,
  context: ServerContext,
  { store, run }: { store: ThreadStore; run: StoredRun },
): Promise<boolean> {
  const blocking = await blockingCall(store, run);
  let dismissed = false;
  for (const call of blocking ? [blocking] : await pendingCalls(store, run)) {
    const answer = answerOf(context, call);
    dismissed ||= !answer && callKey(call) in (context.mcpReq.inputResponses ?? {});
    if (!answer) continue;
    const answerer = { services, store, run: await findRun(store, call.run), callId: call.callId, caller };
    await answerCall(answerer, answer).catch((error) => {
      // Someone else was first, or the call has just expired. The run goes on either way.
      if (!(error instanceof Problem && ['call_answered', 'call_closed'].includes(error.code))) throw error;
    });
  }
  return dismissed;
}
