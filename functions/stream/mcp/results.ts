import type { CallToolResult, ContentBlock, InputRequiredResult, ServerContext } from '@modelcontextprotocol/server';
import { isFinal, type Run } from '../../../shared/contract/runs.ts';
import { callsHolding, waitingNote } from '../../../shared/contract/waiting-note.ts';
import { findRun, noSuchThread } from '../../../shared/runs/find.ts';
import { type Waited, waitUntilBlocked } from '../../../shared/runs/wait.ts';
import { callsOf, type Entry } from '../../../shared/session/entries.ts';
import type { StoredRun } from '../../../shared/store/runs.ts';
import type { ThreadStore } from '../../../shared/store/thread-store.ts';
import { endedEntry, viewRun } from '../../../shared/views/run.ts';
import { follow } from '../follow.ts';
import { askHost, showsForms } from './elicit.ts';
import { type McpCall, runHandle } from './threads.ts';

/** A client may restart its timeout at each notification, so a quiet run still sends them. */
const HEARTBEAT_MS = 5_000;
/** The images that models take, and how much of them one result holds. Any other deliverable is only linked. */
const IMAGE = /^image\/(png|jpeg|gif|webp)$/;
const IMAGE_BYTES = 1024 * 1024;

/** A run that a tool call reports on. */
export interface Reported {
  store: ThreadStore;
  run: StoredRun;
  /** The model carries the thread from call to call. */
  byHandle: boolean;
  /** The host's user has just dismissed a form, and is not shown it again in this call. */
  dismissed?: boolean;
}

function describe(entry: Entry): string | undefined {
  if (entry.type === 'started') return 'Started';
  if (entry.type === 'result') return `${entry.name} answered`;
  if (entry.type === 'ended') return `Ended: ${entry.status}`;
  const names = entry.type === 'step' ? callsOf(entry.step.parts).map(({ name }) => name) : [];
  return names.length > 0 ? `Calling ${names.join(', ')}` : undefined;
}

/** The run as it is when it ends, needs an answer or the call's time is up, with progress meanwhile if the client asked. */
async function wait(call: McpCall, { mcpReq }: ServerContext, { store, run }: Reported): Promise<Waited> {
  const seconds = Math.min(call.query.wait, call.services.settings.streamSeconds);
  const progressToken = mcpReq._meta?.progressToken;
  if (progressToken === undefined) return waitUntilBlocked(store, run, seconds);

  let [progress, toldAt] = [0, 0];
  const tell = (message: string): Promise<void> => {
    toldAt = performance.now();
    return mcpReq.notify({
      method: 'notifications/progress',
      params: { progressToken, progress: ++progress, message },
    });
  };
  await tell(`Accepted as ${runHandle({ id: run.id, thread: store.ref.id })}`);
  for await (const happening of follow(call.workspace, store, run, { seconds })) {
    if (mcpReq.signal.aborted) return { run };
    if (happening.type === 'last') return happening;
    if (happening.type === 'pending' && callsHolding(happening).length > 0) {
      const { pending, blockedBy } = happening;
      return { run: await findRun(store, run.id), waiting: { pending, blockedBy } };
    }
    const message = happening.type === 'entry' && describe(happening.entry);
    if (message || performance.now() - toldAt >= HEARTBEAT_MS) await tell(message || 'Working');
  }
  throw noSuchThread(store.ref.id);
}

async function images(store: ThreadStore, run: StoredRun): Promise<ContentBlock[]> {
  let room = IMAGE_BYTES;
  const blocks: ContentBlock[] = [];
  for (const file of (await endedEntry(store, run.session, run.endSeq))?.deliverables ?? []) {
    if (!IMAGE.test(file.mediaType) || file.size > room) continue;
    room -= file.size;
    blocks.push({
      type: 'image',
      mimeType: file.mediaType,
      data: (await store.blobs.getFile(file)).toString('base64'),
    });
  }
  return blocks;
}

/** What the model must know besides the output. */
function remark({ baseUrl }: McpCall, run: Run, resultTool: string): string | undefined {
  if (run.error) return `The run failed (${run.error.code}). ${run.error.detail}`;
  if (run.status === 'cancelled') return 'The run was cancelled.';
  if (run.status === 'incomplete') return `The run was cut short by ${run.stopReason}.`;
  if (run.status === 'completed') return run.output ? undefined : 'The run ended without a reply.';
  if (callsHolding(run).length > 0) {
    return `${waitingNote(baseUrl, run)}\nYou cannot answer it: tell the user. Once it is answered, call ${resultTool} with the handle "${runHandle(run)}".`;
  }
  return `The run is still ${run.status}. Do not send the prompt again: call ${resultTool} with the handle "${runHandle(run)}".`;
}

export async function report(
  call: McpCall,
  context: ServerContext,
  reported: Reported,
  resultTool: string,
): Promise<CallToolResult | InputRequiredResult> {
  const { run: stored, waiting } = await wait(call, context, reported);
  const run = { ...(await viewRun(call.baseUrl, reported.store, stored)), ...(!isFinal(stored.status) && waiting) };
  const calls = callsHolding(run);
  if (calls.length > 0 && showsForms(context) && !reported.dismissed) return askHost(calls, runHandle(run));
  const { id, thread, status, stopReason, output, error, session, deliverables } = run;
  const carry = reported.byHandle && `To continue this conversation, pass "${thread}" as thread in every later call.`;
  const handle = isFinal(status) ? undefined : runHandle(run);
  return {
    isError: status === 'failed' || status === 'cancelled',
    content: [
      ...[output, remark(call, run, resultTool), carry].flatMap((text): ContentBlock[] =>
        text ? [{ type: 'text', text }] : [],
      ),
      ...deliverables.map(({ name, version, mediaType: mimeType, size, url: uri }): ContentBlock => {
        const description = `Version ${version}, in the session ${session.id}`;
        return { type: 'resource_link', name, uri, mimeType, size, description };
      }),
      ...(deliverables.length > 0 ? await images(reported.store, stored) : []),
    ],
    structuredContent: {
      run: id,
      thread,
      status,
      stopReason,
      output,
      error,
      session,
      deliverables,
      handle,
      ...(calls.length > 0 && waiting),
    },
  };
}
