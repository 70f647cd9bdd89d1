import { Problem } from '../../../shared/contract/problem.ts';
import { isFinal } from '../../../shared/contract/runs.ts';
import { accept, wakeIfQueued } from '../../../shared/runs/accept.ts';
import { cancel } from '../../../shared/runs/cancel.ts';
import { finalize } from '../../../shared/runs/finalize.ts';
import { callSpanId, traceUnder } from '../../../shared/runtime/trace.ts';
import type { Call, Child } from '../../../shared/session/entries.ts';
import { isWaiting, lastCalls, openCalls } from '../../../shared/session/next.ts';
import { all } from '../../../shared/store/listing.ts';
import type { PausedChild, RunHead, RunRequest, StoredRun } from '../../../shared/store/runs.ts';
import { ownDeliverables, viewRun } from '../../../shared/views/run.ts';
import type { ActionScope, RunScope } from '../run/scope.ts';
import { treeBelow } from '../run/tree-limits.ts';
import { newlyMarked } from './answers.ts';
import { appendResult, type CallResult } from './results.ts';
import { findFiles, type SubAgentInput } from './sub-agent.ts';

/** How many children's results are read at once. Each may hold a large output. */
const REPORTS_AT_ONCE = 10;

interface ChildCall {
  call: Call;
  head: RunHead;
  request: RunRequest;
  item: StoredRun | undefined;
}

/** The open calls to sub-agents in call order, each with its child's item if there is one. */
function childCalls({ services, writer, store, run, request }: RunScope, only?: string): Promise<ChildCall[]> {
  const secretsFrom = run.secrets ? run.id : run.secretsFrom;
  const read = async (call: Call, { run: id, session, ...child }: Child): Promise<ChildCall> => ({
    call,
    head: {
      id,
      session,
      attachment: call.name,
      parentRun: run.id,
      parentSession: run.session,
      owner: run.owner,
      account: run.account,
      secretsFrom,
      trace: traceUnder(services.settings, run.trace, callSpanId(run.id, writer.open.stepCount, call.id)),
    },
    request: {
      ...child,
      kind: 'delegation',
      parent: request.agent,
      prompt: (call.input as SubAgentInput).prompt,
      nested: request.mode === 'root' ? undefined : true,
    },
    item: await store.runs.get(id),
  });
  const calls = openCalls(writer.open).filter(
    (call) => !isWaiting(writer.open, call) && (!only || call.child?.run === only),
  );
  return Promise.all(calls.flatMap((call) => (call.child ? read(call, call.child) : [])));
}

/** Turns a child into the result of its call. The output comes last, so the status survives if the result is cut. */
async function report({ store }: RunScope, child: StoredRun): Promise<CallResult> {
  const run = await viewRun('', store, child);
  // A child that is still under way is reported only when it has just been told to stop.
  const status = isFinal(run.status) ? run.status : 'cancelled';
  const deliverables = run.deliverables.map(({ url: _, ...file }) => ({ session: child.session, ...file }));
  const text = JSON.stringify({
    status,
    stopReason: status === 'incomplete' ? run.stopReason : undefined,
    code: run.error?.code,
    error: run.error?.detail,
    deliverables,
    output: run.output,
  });
  const childDeliverables = (run.treeDeliverables ?? ownDeliverables(run)).map(({ url: _, ...file }) => file);
  return {
    text,
    childDeliverables,
    isError: status === 'failed' || status === 'cancelled',
    childUsage: run.treeUsage ?? run.usage,
  };
}

/** Gives the call an error for its result. If another worker has sent the child after all, its answer is the result. */
async function refuse(scope: ActionScope, { call, head, request }: ChildCall, result: CallResult): Promise<void> {
  if (await finalize(scope.store, { kind: 'unsent', head, request })) await appendResult(scope, call, result);
}

async function send(scope: ActionScope, child: ChildCall): Promise<void> {
  const { call, head, request } = child;
  try {
    const files = await findFiles(scope, call.input as SubAgentInput);
    await accept(scope.services, scope.store, head, { ...request, files, tree: treeBelow(scope) });
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    await refuse(scope, child, { text: error.message, isError: true });
  }
}

/** The child that woke this waiting run, if one did. Each child sends its own wake, so the others need not be read. */
function wakingChild({ wake, redelivered, run, writer }: RunScope): string | undefined {
  const isOfLastStep = wake.child && lastCalls(writer.open).some((call) => call.child?.run === wake.child);
  return isOfLastStep && run.status === 'waiting' && !redelivered ? wake.child : undefined;
}

/**
 * Takes the results of children that have ended, and sends those that are not yet sent, in call order. Returns the
 * children that are paused.
 */
export async function reconcileChildren(scope: ActionScope): Promise<PausedChild[]> {
  const only = wakingChild(scope);
  const children = await childCalls(scope, only);
  const unsent = children.some(({ item }) => !item);
  // An attachment may have been marked for approval while the model was writing its call.
  const attachments = unsent ? await all(scope.workspace.attachmentsOf(scope.agent.id).list()) : [];
  const isMarked = ({ name }: Call): boolean => attachments.some(({ id, approval }) => id === name && approval);
  // A queued child has normally been sent its wake. It is sent another if a worker may have died in the loop below.
  const inDoubt = scope.redelivered || scope.run.status !== 'waiting' || unsent;
  for (const child of children) {
    const { call, item } = child;
    // A stop must not wait for a thousand children to be sent.
    scope.signal.throwIfAborted();
    if (!item && !call.waits && isMarked(call)) await refuse(scope, child, newlyMarked(call));
    else if (!item) await send(scope, child);
    else if (isFinal(item.status)) await appendResult(scope, call, await report(scope, item));
    else if (inDoubt) await wakeIfQueued(scope.store, item);
  }
  const unread = only ? (scope.run.pause?.children.filter(({ run }) => run !== only) ?? []) : [];
  const paused = children.flatMap(({ item }) =>
    item?.pause ? { run: item.id, until: item.pause.until, version: item.pause.version } : [],
  );
  return [...unread, ...paused];
}

/** Cancels the open children, and gives each call its result. */
export async function stopChildren(scope: RunScope): Promise<void> {
  const { store } = scope;
  const children = await childCalls(scope);
  for (const child of children) {
    const { head, request } = child;
    child.item ??= (await finalize(store, { kind: 'unsent', head, request })) ?? (await store.runs.get(head.id));
  }
  // Queued ones go first, or one would start in the place of a cancelled sibling.
  for (const statuses of [['queued'], ['running', 'waiting']]) {
    await Promise.all(
      children.map(async (child) => {
        if (child.item && statuses.includes(child.item.status)) child.item = await cancel(store, child.item);
      }),
    );
  }
  for (let from = 0; from < children.length; from += REPORTS_AT_ONCE) {
    const some = children.slice(from, from + REPORTS_AT_ONCE);
    const reports = await Promise.all(some.map(({ item }) => item && report(scope, item)));
    for (const [index, { call }] of some.entries()) if (reports[index]) await appendResult(scope, call, reports[index]);
  }
}
