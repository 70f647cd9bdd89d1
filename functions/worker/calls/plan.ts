import { LIMITS } from '../../../shared/contract/limits.ts';
import { clip } from '../../../shared/contract/text.ts';
import { check, isDeeperThan } from '../../../shared/contract/validate.ts';
import { routeDelegation } from '../../../shared/runs/route.ts';
import { type Call, callsOf, type StepPart } from '../../../shared/session/entries.ts';
import { childRunId, digest } from '../../../shared/session/key.ts';
import type { RawCall, ReplyPart } from '../models/types.ts';
import type { ActionScope } from '../run/scope.ts';
import { admit } from '../run/tree-limits.ts';
import { legalName } from '../tools/tool.ts';
import { SubAgentInput } from './sub-agent.ts';
import type { Offer } from './toolbox.ts';

/** What every provider takes as a call's id. */
const LEGAL_ID = /^[\w-]{1,40}$/;

function parseInput(text: string): Record<string, unknown> | undefined {
  try {
    const input = JSON.parse(text.trim() || '{}');
    const isObject = typeof input === 'object' && input !== null && !Array.isArray(input);
    return isObject && !isDeeperThan(input, LIMITS.jsonDepth) ? input : undefined;
  } catch {
    return undefined;
  }
}

function planCall(scope: ActionScope, offer: Offer, raw: RawCall, { id, index }: { id: string; index: number }): Call {
  const input = parseInput(raw.input);
  const call: Call = { type: 'call', id, name: legalName(raw.name), input: input ?? {}, options: raw.options };
  const refuse = (detail: string): Call => ({ ...call, refused: { detail } });

  const names = offer.specs.map(({ name }) => name);
  if (!names.includes(raw.name)) {
    return refuse(
      `There is no tool ${JSON.stringify(clip(raw.name, 100))}. The tools are: ${names.join(', ') || 'none'}.`,
    );
  }
  if (!input) return refuse(`The input must be one JSON object, and it was: ${clip(raw.input, 200)}`);
  const attachment = offer.attachments.find((candidate) => candidate.id === raw.name);
  if (!attachment) return call;

  const checked = check(SubAgentInput, input, 'input');
  if ('complaints' in checked) return refuse(checked.complaints.map(({ text }) => text).join(' '));
  const { run, request, writer, thread } = scope;
  // An orchestrator's own session is the thread itself, so its calls reach the sessions that direct delegations do.
  const under = request.mode === 'root' ? undefined : { session: run.session, resets: writer.state.resets };
  return {
    ...call,
    child: routeDelegation(thread, attachment, childRunId(run.id, writer.open.stepCount, index), under),
  };
}

/**
 * Turns what the model wrote into a step that any provider will take back. Each call gets a legal name, an id that
 * is new to the session and an object for input; one that cannot run is kept, with the reason as its result.
 */
export async function planStep(scope: ActionScope, offer: Offer, reply: ReplyPart[]): Promise<StepPart[]> {
  const { state, open } = scope.writer;
  const earlier = [...state.turns, open.turn].flatMap((turn) => turn.steps.flatMap((step) => callsOf(step.parts)));
  const taken = new Set(earlier.map(({ id }) => id));
  const parts = reply.map((part, index): StepPart => {
    if (part.type !== 'call') return part;
    // Nine letters and digits: the form that the strictest servers ask for.
    const fresh = digest(scope.run.id, open.stepCount, index).replace(/[-_]/g, '0').slice(0, 9);
    const id = LEGAL_ID.test(part.id) && !taken.has(part.id) ? part.id : fresh;
    taken.add(id);
    return planCall(scope, offer, part, { id, index });
  });

  const delegations = callsOf(parts).filter((call) => call.child);
  const children = delegations.flatMap((call) => call.child?.run ?? []);
  const refusals = await admit(scope, children);
  return parts.map((part) => {
    const limit = part.type === 'call' ? refusals[delegations.indexOf(part)] : undefined;
    return limit
      ? { ...part, child: undefined, refused: { detail: `Not sent: the limit ${limit} is reached.`, limit } }
      : part;
  });
}
