import type { ChatTransport } from 'ai';
import type { Link } from '../../contract/files.ts';
import type { PendingCall } from '../../contract/pending.ts';
import type { Run } from '../../contract/runs.ts';
import type { RunSecrets } from '../../contract/secrets.ts';
import { callsHolding } from '../../contract/waiting-note.ts';
import { SubthreadClient } from '../client.ts';
import { SubthreadError } from '../error.ts';
import { prepareFiles } from '../files.ts';
import { unlessSettled } from '../follow.ts';
import { randomKey } from '../once.ts';
import { hasEnded } from '../runs.ts';
import type { ClientOptions } from '../transport.ts';
import { isChatRun, loadHistory, unlessNoThread } from './history.ts';
import {
  answeredParts,
  type ChatChunk,
  type ChatDeliverable,
  type ChatMessage,
  callOf,
  hasAnswers,
  promptIdOf,
} from './message.ts';
import { answerOf, filesOf, textOf } from './prompt.ts';
import { Reply, streamOf } from './reply.ts';

export interface ChatOptions extends ClientOptions {
  /** The hosted orchestrator that the user talks to. */
  agent: string;
  /** Without one, the first message creates a thread. */
  thread?: string | null;
  /** Is told the id of a thread that the chat has created. With it, a `thread` that is gone is replaced by a new one. */
  onThread?(thread: string): void;
  /** Sent with each message and each answer. */
  secrets?: RunSecrets | (() => RunSecrets | Promise<RunSecrets>);
}

export interface ChatTransportOptions extends ChatOptions {
  /**
   * Whether the chat's `stop()` cancels the run. Without it, `stop()` only stops reading. Leave it off for a chat that
   * `useChat` creates, since the hook also calls `stop()` when it unmounts.
   */
  cancelOnStop?: boolean;
}

type Sending = Parameters<ChatTransport<ChatMessage>['sendMessages']>[0];

/** Connects the AI SDK's chat to one thread. Make one for each conversation, and keep it between renders. */
export class SubthreadChatTransport implements ChatTransport<ChatMessage> {
  readonly resumeStreamIsReplay = true;
  readonly client: SubthreadClient;
  readonly #options: ChatTransportOptions;
  #thread?: string;
  /** The run whose reply the chat has not had to its end. */
  #unfinished?: string;
  #resumes = 0;
  /** Messages that are sent at once, before there is a thread, all create the same one. */
  #threadKey = randomKey();
  /** The ids of the user's messages that this transport has sent. */
  readonly #sent = new Set<string>();
  /** Aborts when an edit or a regeneration takes the replies under way off the page. */
  #takenBack = new AbortController();

  constructor(options: ChatTransportOptions) {
    this.client = new SubthreadClient(options);
    this.#options = options;
    this.#thread = options.thread ?? undefined;
  }

  /** The thread's messages so far. A reply that is still being written comes by resuming. */
  async history(): Promise<ChatMessage[]> {
    if (this.#thread === undefined) return [];
    const history = await loadHistory(this.client, this.#thread).catch(unlessNoThread);
    if (!history && this.#options.onThread) [this.#thread, this.#threadKey] = [undefined, randomKey()];
    this.#unfinished = history?.open;
    return history?.messages ?? [];
  }

  /** Cancels the chat's open runs, a paused one too, and resolves when they have ended. */
  async cancel(): Promise<void> {
    const open: Run[] = [];
    for await (const run of this.#newestFirst()) {
      if (hasEnded(run) && run.startedAt) break;
      if (!hasEnded(run)) open.push(run);
    }
    // The newest goes first, or it would start in the place of an earlier one.
    for (const { thread, id } of open) await this.client.runs.cancel(thread, id);
    for (const { thread, id } of open) await this.client.runs.wait(thread, id);
  }

  /** A short-lived address of a deliverable, for an `<img>` or a download. */
  link({ session, name, version }: ChatDeliverable): Promise<Link> {
    return this.client.sessions.link(this.#thread ?? '', session, name, { version });
  }

  async sendMessages(sending: Sending): Promise<ReadableStream<ChatChunk>> {
    const { messages, messageId, abortSignal } = sending;
    const message = messages.find(({ id }) => id === messageId) ?? messages.at(-1);
    if (message?.role === 'user') return this.#stream(await this.#send(message, sending), abortSignal);

    const answered = answeredParts(message);
    const { thread, run } = message?.metadata ?? {};
    if (!thread || !run || answered.length === 0) {
      throw new SubthreadError('invalid_request', 'There is no message or answer to send; resume or regenerate.');
    }
    const secrets = await this.#secrets();
    for (const part of answered) {
      await this.client.runs.answer(thread, callOf(part), { ...answerOf(part), secrets }).catch(unlessSettled);
    }
    return this.#stream({ thread, id: run }, abortSignal, message);
  }

  async reconnectToStream({ abortSignal }: { abortSignal?: AbortSignal }): Promise<ReadableStream<ChatChunk> | null> {
    this.#resumes++;
    if (this.#thread === undefined) return null;
    const newest = this.#unfinished ? undefined : (await this.#newestFirst().next()).value;
    const id = newest && !hasEnded(newest) ? newest.id : this.#unfinished;
    return id && !abortSignal?.aborted ? this.#stream({ thread: this.#thread, id }, abortSignal) : null;
  }

  async #send(message: ChatMessage, { trigger, messageId, messages, body, abortSignal }: Sending): Promise<Run> {
    const { agent, cancelOnStop, onThread } = this.#options;
    const isRedo = trigger === 'regenerate-message' || messageId !== undefined;
    if (isRedo) {
      // The AI SDK goes on reading a reply that it has removed, and would put it back at its next chunk.
      this.#takenBack.abort();
      this.#takenBack = new AbortController();
    }
    const thread = this.#thread ?? (await this.client.threads.create({}, { idempotencyKey: this.#threadKey })).id;
    if (thread !== this.#thread) {
      this.#thread = thread;
      onThread?.(thread);
    }
    const more = body as { metadata?: object; secrets?: RunSecrets } | undefined;
    const input = {
      ...more,
      thread,
      agent,
      prompt: textOf(message),
      metadata: { ...more?.metadata, uiMessageId: message.id },
      secrets: more?.secrets ?? (await this.#secrets()),
      stream: true,
    };
    // The files come first, so that nothing is undone for a message whose files cannot be sent.
    const given = { ...input, files: await filesOf(this.client, thread, message) };
    const files = await prepareFiles(this.client.files, given, { signal: cancelOnStop ? abortSignal : undefined });

    if (isRedo) await this.#rewind(message, messages);
    // The user has moved on from a question, and the new message would wait behind it.
    else if (messages.at(-2)?.metadata?.asked?.length) await this.cancel();
    this.#sent.add(message.id);
    // No signal is passed: a request that is cut off may still make a run, which then could not be cancelled.
    return this.client.runs.start({ ...input, files });
  }

  /**
   * Undoes the run of this message, and all later ones. If the message was never accepted, it undoes from the first
   * one that this chat sent after it, so a mere retry leaves alone what another page has sent.
   */
  async #rewind(message: ChatMessage, messages: ChatMessage[]): Promise<void> {
    const shown = new Set(messages.map(({ id }) => id));
    let first: Run | undefined;
    for await (const run of this.#newestFirst()) {
      const id = promptIdOf(run);
      if (id === message.id || (this.#sent.has(id) && !shown.has(id))) first = run;
      if (shown.has(id)) break;
    }
    if (!first) return;
    await this.cancel();
    await this.client.threads.rewind(first.thread, { before: first.id });
  }

  async *#newestFirst(): AsyncGenerator<Run, undefined> {
    if (this.#thread === undefined) return;
    try {
      for await (const run of this.client.runs.list(this.#thread, { order: 'desc', limit: 20 })) {
        if (isChatRun(run)) yield run;
      }
    } catch (error) {
      unlessNoThread(error);
    }
  }

  async #secrets(): Promise<RunSecrets | undefined> {
    const { secrets } = this.#options;
    return typeof secrets === 'function' ? secrets() : secrets;
  }

  #stream(
    { thread, id }: Pick<Run, 'thread' | 'id'>,
    stop?: AbortSignal,
    sofar?: ChatMessage,
  ): ReadableStream<ChatChunk> {
    this.#unfinished = id;
    const left = new AbortController();
    const onStop = (): void => {
      left.abort();
      const resumes = this.#resumes;
      // The AI SDK also aborts a resumed stream just before it resumes again, and that is no stop.
      queueMicrotask(() => {
        if (!this.#options.cancelOnStop || this.#resumes !== resumes) return;
        // Nobody is left to tell of a cancel that fails. Such a run ends by itself.
        this.client.runs.cancel(thread, id).catch(() => undefined);
      });
    };
    if (stop?.aborted) onStop();
    stop?.addEventListener('abort', onStop, { signal: left.signal });
    const signal = AbortSignal.any([left.signal, this.#takenBack.signal]);
    return streamOf(this.#chunks(thread, id, signal, sofar), () => left.abort());
  }

  async *#chunks(thread: string, run: string, signal: AbortSignal, sofar?: ChatMessage): AsyncGenerator<ChatChunk> {
    const reply = new Reply(thread, run, sofar);
    yield reply.start();
    const after = sofar?.metadata?.after;
    for await (const event of this.client.runs.events(thread, run, { tree: true, after, signal })) {
      if (event.type === 'ended' && event.runId === this.#unfinished) this.#unfinished = undefined;
      yield* reply.take(event.runId, event);
      if (event.type !== 'pending') continue;
      const own = await this.#answerable(event.pending);
      yield* reply.waitFor(callsHolding(event).filter((call) => !own.includes(call)));
      if (own.length > 0) return yield* reply.ask(own, event.eventId);
    }
  }

  /** An owner key answers client tools, and approves only what is marked for the owner. Other keys answer all. */
  async #answerable(calls: PendingCall[]): Promise<PendingCall[]> {
    const owners = calls.filter(({ kind, approver }) => kind === 'result' || approver === 'owner');
    return owners.length === calls.length || (await this.client.me()).owner !== undefined ? owners : calls;
  }
}

export interface OpenedChat {
  messages: ChatMessage[];
  transport: SubthreadChatTransport;
  sendAutomaticallyWhen: typeof hasAnswers;
}

/**
 * All that the AI SDK's `new Chat()` needs, with the thread's history. That chat's `stop()` cancels the run, and it
 * outlives the components that show it.
 *
 * @example
 * const chat = new Chat(await openChat({ url, key, agent: 'support', thread }));
 * const { messages, sendMessage, stop } = useChat({ chat, resume: true });
 */
export async function openChat(options: ChatOptions): Promise<OpenedChat> {
  const transport = new SubthreadChatTransport({ ...options, cancelOnStop: true });
  return { messages: await transport.history(), transport, sendAutomaticallyWhen: hasAnswers };
}
