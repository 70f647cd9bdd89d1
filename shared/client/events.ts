import { createParser, type EventSourceMessage } from 'eventsource-parser';
import type { Run } from '../contract/runs.ts';
import type { TimelineEntry } from '../contract/sessions.ts';
import type { Waiting } from '../contract/waiting-note.ts';
import { sleep } from './retry.ts';
import { type CallOptions, path, type Transport } from './transport.ts';

const RECONNECT_MS = 100;

/** Text that the model is writing. `draft.slice(0, offset) + text` is the step's text so far; a `step` replaces it. */
export interface DeltaEvent {
  type: 'delta';
  text: string;
  offset: number;
}

/** The same for the step's reasoning, which has offsets of its own. */
export interface ReasoningDeltaEvent extends Omit<DeltaEvent, 'type'> {
  type: 'reasoning_delta';
}

/** All the calls that wait now, sent whenever they change and again on a new connection. */
export interface PendingEvent extends Waiting {
  type: 'pending';
}

/** `ended` is always the last. */
export type RunEvent =
  | Exclude<TimelineEntry, { type: 'ended' }>
  | DeltaEvent
  | ReasoningDeltaEvent
  | PendingEvent
  | { type: 'ended'; run: Run };

/**
 * An event of a run or of one under it. Each run has an `ended`, and the top run's is the last. `pending` comes for the
 * top run alone, and covers the tree. `eventId` is what `after` takes to go on from this event.
 */
export type TreeEvent = RunEvent & { runId: string; eventId: string | undefined };

export interface EventOptions extends CallOptions {
  /** The `seq` of the last entry that the caller already has. */
  after?: number;
}

export interface TreeEventOptions extends CallOptions {
  tree: true;
  /** The `eventId` of the last event that the caller already has. */
  after?: string;
}

/** A new connection sends the step's text again from some earlier point. This drops what was passed on before. */
class Draft {
  #text = '';
  #end = 0;

  add({ text, offset }: DeltaEvent): Omit<DeltaEvent, 'type'> | undefined {
    const overlap = this.#end - offset;
    const continues = overlap >= 0 && this.#text.endsWith(text.slice(0, overlap)) && text.length >= overlap;
    const fresh = continues ? text.slice(overlap) : text;
    this.#text = continues ? this.#text + fresh : text;
    this.#end = offset + text.length;
    return fresh ? { text: fresh, offset: this.#end - fresh.length } : undefined;
  }
}

/** Each entry of the run, or of its tree, once and in order, over as many connections as it takes. */
export async function* runEvents(
  transport: Transport,
  thread: string,
  run: string,
  options: EventOptions | TreeEventOptions = {},
): AsyncGenerator<RunEvent> {
  const { signal, after } = options;
  const tree = 'tree' in options && options.tree;
  const request = { path: path`/v1/threads/${thread}/runs/${run}/events`, query: tree ? { tree: 'true' } : {}, signal };
  const drafts = new Map<string, Record<'delta' | 'reasoning_delta', Draft>>();
  let lastId = after?.toString();
  let pause = transport.backOff('patient', signal);

  for (;;) {
    const messages: EventSourceMessage[] = [];
    const parser = createParser({ onEvent: (message) => messages.push(message) });
    try {
      const response = await transport.once({ ...request, headers: { 'Last-Event-ID': lastId } }, async (answer) => {
        await transport.expect(answer, 'text/event-stream');
        return answer;
      });
      for await (const chunk of transport.text(response, signal)) {
        pause = transport.backOff('patient', signal);
        parser.feed(chunk);
        for (const { event, id, data } of messages.splice(0)) {
          signal?.throwIfAborted();
          const value: ReturnType<JSON['parse']> = transport.parse(data);
          const runId: string = tree ? value.run : run;
          lastId = id ?? lastId;
          const place = tree && { runId, eventId: lastId };
          if (event === 'step' || event === 'ended') drafts.delete(runId);
          if (event === 'ended') {
            const { run: _, ...ended } = value;
            yield { type: 'ended', run: ended, ...place };
            if (runId === run) return;
          } else if (event === 'delta' || event === 'reasoning_delta') {
            const draft = drafts.get(runId) ?? { delta: new Draft(), reasoning_delta: new Draft() };
            drafts.set(runId, draft);
            const fresh = draft[event].add(value);
            if (fresh) yield { ...value, type: event, ...fresh, ...place };
          } else yield { ...value, ...place };
        }
      }
      await sleep(RECONNECT_MS, signal);
    } catch (error) {
      await pause(error);
    }
  }
}
