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

/** All the calls that wait now, sent whenever they change and again on a new connection. */
export interface PendingEvent extends Waiting {
  type: 'pending';
}

/** `ended` is always the last. */
export type RunEvent =
  Exclude<TimelineEntry, { type: 'ended' }> | DeltaEvent | PendingEvent | { type: 'ended'; run: Run };

export interface EventOptions extends CallOptions {
  /** The `seq` of the last entry that the caller already has. */
  after?: number;
}

/** A new connection sends the step's text again from some earlier point. This drops what was passed on before. */
class Draft {
  #text = '';
  #end = 0;

  clear(): void {
    [this.#text, this.#end] = ['', 0];
  }

  add({ text, offset }: DeltaEvent): DeltaEvent | undefined {
    const overlap = this.#end - offset;
    const continues = overlap >= 0 && this.#text.endsWith(text.slice(0, overlap)) && text.length >= overlap;
    const fresh = continues ? text.slice(overlap) : text;
    this.#text = continues ? this.#text + fresh : text;
    this.#end = offset + text.length;
    return fresh ? { type: 'delta', text: fresh, offset: this.#end - fresh.length } : undefined;
  }
}

/** Each entry of the run once and in order, over as many connections as it takes. */
export async function* runEvents(
  transport: Transport,
  thread: string,
  run: string,
  { signal, after }: EventOptions = {},
): AsyncGenerator<RunEvent> {
  const request = { path: path`/v1/threads/${thread}/runs/${run}/events`, signal };
  const draft = new Draft();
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
          const value = JSON.parse(data);
          if (event === 'ended') return yield { type: 'ended', run: value };
          if (event === 'step') draft.clear();
          lastId = id ?? lastId;
          const next: RunEvent | undefined = event === 'delta' ? draft.add(value) : value;
          if (next) yield next;
        }
      }
      await sleep(RECONNECT_MS, signal);
    } catch (error) {
      await pause(error);
    }
  }
}
