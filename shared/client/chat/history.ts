import { type FileUIPart, readUIMessageStream } from 'ai';
import type { Run } from '../../contract/runs.ts';
import type { TimelineEntry } from '../../contract/sessions.ts';
import type { SubthreadClient } from '../client.ts';
import { SubthreadError } from '../error.ts';
import { hasEnded } from '../runs.ts';
import { type ChatChunk, type ChatMessage, promptIdOf } from './message.ts';
import { Reply, streamOf } from './reply.ts';

export interface History {
  messages: ChatMessage[];
  /** The last run, if it has not ended. Its reply is not among the messages, because resuming brings all of it. */
  open?: string;
}

export function isChatRun({ kind, parentRun, rewound }: Run): boolean {
  return kind === 'message' && parentRun === null && !rewound;
}

/** For `catch`. A thread that its first message is still to create has no runs. */
export function unlessNoThread(error: unknown): undefined {
  if (!(error instanceof SubthreadError && error.code === 'thread_not_found')) throw error;
}

/** `Map.groupBy` is newer than the oldest Node that the client supports. */
function groupBy<Item>(items: Item[], keyOf: (item: Item) => string | null): Map<string | null, Item[]> {
  const groups = new Map<string | null, Item[]>();
  for (const item of items) groups.get(keyOf(item))?.push(item) ?? groups.set(keyOf(item), [item]);
  return groups;
}

async function promptOf(client: SubthreadClient, run: Run, [first]: TimelineEntry[]): Promise<ChatMessage> {
  const files = run.files.map(async ({ name, mediaType }): Promise<FileUIPart> => {
    const { url } = await client.files.link(run.thread, run.id, name);
    // The link expires, so the part also says where the file can be had for sending it again.
    return { type: 'file', filename: name, mediaType, url, providerMetadata: { subthread: { run: run.id } } };
  });
  // A list of runs may cut a long prompt, and the timeline never does.
  const { prompt } = first?.type === 'started' ? first : run;
  const text = prompt ? [{ type: 'text', text: prompt } as const] : [];
  return { id: promptIdOf(run), role: 'user', parts: [...(await Promise.all(files)), ...text] };
}

async function replyOf(
  run: Run,
  entries: TimelineEntry[],
  children: Map<string | null, Run[]>,
): Promise<ChatMessage[]> {
  const reply = new Reply(run.thread, run.id);
  function* subAgents(runs: Run[] = []): Generator<ChatChunk> {
    for (const child of runs) {
      yield* reply.subAgent(child);
      yield* subAgents(children.get(child.id));
    }
  }
  function* chunks(): Generator<ChatChunk> {
    yield reply.start();
    for (const entry of entries) {
      if (entry.type === 'ended') continue;
      yield* reply.take(run.id, entry);
      if (entry.type !== 'step' && entry.type !== 'answered') continue;
      const calls = entry.type === 'step' ? entry.toolCalls : [entry];
      yield* subAgents(children.get(run.id)?.filter(({ id }) => calls.some(({ childRun }) => childRun === id)));
    }
    if (hasEnded(run)) yield* reply.take(run.id, { type: 'ended', run });
  }
  let last: ChatMessage[] = [];
  for await (const message of readUIMessageStream<ChatMessage>({ stream: streamOf(chunks()) })) last = [message];
  return last;
}

/** A thread's conversation. It reads the list of runs and one timeline, and opens no stream. */
export async function loadHistory(client: SubthreadClient, thread: string): Promise<History> {
  const runs = await client.runs.list(thread, { order: 'asc', limit: 100 }).all();
  const turns = runs.filter(isChatRun);
  // The timelines are read second, so they hold all of each run that the list shows as ended.
  const sessions = [...new Set(turns.map(({ session }) => session.id))];
  const timelines = sessions.map((id) => client.sessions.timeline(thread, id, { order: 'asc', limit: 100 }).all());
  const entries = groupBy((await Promise.all(timelines)).flat(), ({ run }) => run);
  const children = groupBy(runs, ({ parentRun }) => parentRun);
  const open = turns.slice(-1).find((run) => !hasEnded(run))?.id;

  const messages: ChatMessage[] = [];
  for (const run of turns) {
    const own = entries.get(run.id) ?? [];
    messages.push(await promptOf(client, run, own));
    if (run.id !== open) messages.push(...(await replyOf(run, own, children)));
  }
  return { messages, open };
}
