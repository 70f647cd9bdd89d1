import { setTimeout as sleep } from 'node:timers/promises';
import { isJsonObject, parseJson, withoutNulls } from '../../../shared/contract/json.ts';
import { checkInput } from '../../../shared/contract/json-schema.ts';
import { LIMITS } from '../../../shared/contract/limits.ts';
import { clip } from '../../../shared/contract/text.ts';
import { check, isDeeperThan } from '../../../shared/contract/validate.ts';
import { routeDelegation } from '../../../shared/runs/route.ts';
import { type Call, callsOf, type StepPart } from '../../../shared/session/entries.ts';
import { childRunId, digest } from '../../../shared/session/key.ts';
import type { RawCall, ReplyPart } from '../models/types.ts';
import type { ActionScope } from '../run/scope.ts';
import { admit } from '../run/tree-limits.ts';
import { legalName, quoted } from '../tools/tool.ts';
import { bounded, type Offer } from './offer.ts';
import { SubAgentInput } from './sub-agent.ts';
import type { AgentTool } from './toolbox.ts';
import { type Wait, waitOf } from './toolbox.ts';

/** What every provider takes as a call's id. */
const LEGAL_ID = /^[\w-]{1,40}$/;

/** The most calls in one step. A model that writes more is caught in a loop. */
const MOST_CALLS = 1_000;
/** Checking an input against its schema blocks the event loop, so one step's checks share this time limit. */
const CHECKS_MS = 10_000;
/** After a check that took longer than this, the worker pauses as long, to renew its lease and notice a cancel. */
const PAUSE_MS = 50;

/** What planning the calls of one step keeps track of. */
interface Planning {
  offer: Offer;
  warnings: Set<string>;
  /** On the clock of `performance.now`. */
  checkUntil: number;
}

function parseInput(text: string): Record<string, unknown> | undefined {
  try {
    // Some models write null for the input of a tool that takes none.
    const input = parseJson(text.trim() || '{}') ?? {};
    return isJsonObject(input) && !isDeeperThan(input, LIMITS.jsonDepth) ? input : undefined;
  } catch {
    return undefined;
  }
}

/** Checks the input of a call to a remote tool, and binds the call to that tool. */
async function planRemote({ warnings, checkUntil }: Planning, call: Call, { spec, target }: AgentTool): Promise<Call> {
  const refuse = (why: string): Call => ({ ...call, refused: { detail: `The tool was not called: ${why}` } });
  const began = performance.now();
  if (began > checkUntil) return refuse("checking this step's inputs took too long. Make fewer calls.");
  const checked = await checkInput(spec.inputSchema, call.input);
  if (performance.now() - began > PAUSE_MS) await sleep(PAUSE_MS);
  if ('problems' in checked) return refuse(`the input does not fit its schema. ${checked.problems.join(' ')}`);
  if ('unchecked' in checked) {
    warnings.add(
      `The input of ${quoted(spec.name)} was not checked, as its inputSchema cannot be compiled: ${checked.unchecked}.`,
    );
  }
  return { ...call, input: checked.input, target };
}

function waitsFor({ tools, attachments }: Offer, name: string): Wait | undefined {
  const attachment = attachments.find(({ id }) => id === name);
  return waitOf(attachment?.approval) ?? tools.find(({ spec }) => spec.name === name)?.waitsFor;
}

async function planCall(
  scope: ActionScope,
  planning: Planning,
  raw: RawCall,
  { id, index }: { id: string; index: number },
): Promise<Call> {
  const { offer } = planning;
  const input = parseInput(raw.input);
  const call: Call = { type: 'call', id, name: legalName(raw.name), input: input ?? {}, options: raw.options };
  const refuse = (detail: string): Call => ({ ...call, refused: { detail } });

  const names = offer.specs.map(({ name }) => name);
  if (!names.includes(raw.name)) {
    return refuse(`There is no tool ${quoted(raw.name)}. The tools are: ${names.join(', ') || 'none'}.`);
  }
  if (!input) return refuse(`The input must be one JSON object, and it was: ${clip(raw.input, 200)}`);
  const remote = offer.tools.find((tool) => tool.remote && tool.spec.name === raw.name);
  if (remote) return planRemote(planning, call, remote);
  const attachment = offer.attachments.find((candidate) => candidate.id === raw.name);
  if (!attachment) return call;

  const given = withoutNulls(input);
  const checked = check(SubAgentInput, given, 'input');
  if ('complaints' in checked) return refuse(checked.complaints.map(({ text }) => text).join(' '));
  const { run, request, writer, thread } = scope;
  // A root session adds nothing to a child's session id, so an orchestrator's calls reach the same sessions as direct
  // delegations do.
  const under = request.mode === 'root' ? undefined : { session: run.session, resets: writer.state.resets };
  return {
    ...call,
    input: given,
    child: routeDelegation(thread, attachment, childRunId(run.id, writer.open.stepCount, index), under),
  };
}

/**
 * Turns what the model wrote into a step that any provider will take back. Each call gets a legal name, an id that
 * is new to the session and an object for input; one that cannot run is kept, with the reason as its result.
 */
export async function planStep(
  scope: ActionScope,
  offer: Offer,
  reply: ReplyPart[],
): Promise<{ parts: StepPart[]; warnings: string[] }> {
  const { state, open } = scope.writer;
  const earlier = [...state.turns, open.turn].flatMap((turn) => turn.steps.flatMap((step) => callsOf(step.parts)));
  const taken = new Set(earlier.map(({ id }) => id));
  const planning: Planning = { offer, warnings: new Set(), checkUntil: performance.now() + CHECKS_MS };
  const parts: StepPart[] = [];
  let calls = 0;
  for (const [index, part] of reply.entries()) {
    if (part.type !== 'call') parts.push(part);
    if (part.type !== 'call' || ++calls > MOST_CALLS) continue;
    // Nine letters and digits: the form that the strictest servers ask for.
    const fresh = digest(scope.run.id, open.stepCount, index).replace(/[-_]/g, '0').slice(0, 9);
    const wait = waitsFor(offer, part.name);
    // An answer names its call by the id. A model may use one id again, and an old approval must not fit a new call.
    const id = !wait && LEGAL_ID.test(part.id) && !taken.has(part.id) ? part.id : fresh;
    taken.add(id);
    const call = await planCall(scope, planning, part, { id, index });
    const expiresAt = scope.services.now() + scope.limits.pendingSeconds * 1000;
    parts.push(wait && !call.refused ? { ...call, waits: { ...wait, expiresAt } } : call);
  }
  const warnings = bounded([...planning.warnings]);
  if (calls > MOST_CALLS) {
    warnings.push(`The model made ${calls} calls in one step. Only the first ${MOST_CALLS} were kept.`);
  }

  const delegations = callsOf(parts).filter((call) => call.child);
  const children = delegations.flatMap((call) => call.child?.run ?? []);
  const refusals = await admit(scope, children);
  const admitted = parts.map((part): StepPart => {
    if (part.type !== 'call') return part;
    const limit = refusals[delegations.indexOf(part)];
    return limit
      ? {
          ...part,
          child: undefined,
          waits: undefined,
          refused: { detail: `Not sent: the limit ${limit} is reached.`, limit },
        }
      : part;
  });
  return { parts: admitted, warnings };
}
