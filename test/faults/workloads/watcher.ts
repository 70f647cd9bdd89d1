import { Writable } from 'node:stream';
import { createParser } from 'eventsource-parser';
import type { Json } from '../../support/providers/types.ts';
import { isDoomed } from '../checks/seen.ts';
import { REASONING } from '../sim/model.ts';
import { type Caller, PATIENCE_MS } from './caller.ts';
import { markersIn, type Task } from './tasks.ts';

/** What a streaming handler writes to. */
class Response extends Writable {
  statusCode?: number;

  /** `awslambda.HttpResponseStream.from` */
  static from(stream: Response, { statusCode }: Json): Response {
    return Object.assign(stream, { statusCode });
  }
}

/** What Lambda's runtime has on the global `awslambda`. */
export const LAMBDA_RUNTIME = { streamifyResponse: (handler: unknown) => handler, HttpResponseStream: Response };

/**
 * Follows the events of a run, or of its whole tree, as the API's docs say to, over connections that it drops and that
 * the service closes.
 */
export class Watcher {
  readonly #caller: Caller;
  readonly #run: Json;
  readonly #tree: boolean;
  readonly #events: Json[] = [];
  #lastId?: string;
  /** These are by run. */
  readonly #markers = new Map<string, string>();
  readonly #drafts = new Map<string, string>();
  /** The runs for which this connection has brought a delta of the step that is being written. */
  readonly #following = new Set<string>();

  constructor(caller: Caller, run: Json, task: Task, { tree = caller.world.random.chance(0.5) } = {}) {
    this.#caller = caller;
    this.#run = run;
    this.#tree = tree;
    this.#markers.set(run.id, task.marker);
  }

  async watch(): Promise<void> {
    const { clock, random, seen } = this.#caller.world;
    seen.streams.push({ run: this.#run.id, tree: this.#tree, events: this.#events });
    // Each poll is a simulated call, so a run that takes long is looked at less and less often.
    const giveUpAt = clock.now + PATIENCE_MS;
    for (let pause = 50; clock.now < giveUpAt; pause = Math.min(pause * 2.5, 600_000)) {
      // A page that is loaded again has the entries from the timeline, and no draft.
      if (random.chance(0.3)) this.#drafts.clear();
      const status = await this.#connect(random.between(200, 5_000));
      if (this.#events.some(({ type, run }) => type === 'ended' && run === this.#run.id)) return;
      if (status >= 400 && status < 500) {
        if (!this.#isDoomed()) seen.violations.push(`request refused: the events of ${this.#run.id}: ${status}`);
        return;
      }
      await clock.sleep(pause);
    }
  }

  async #connect(ms: number): Promise<number | undefined> {
    const { thread, id: run } = this.#run;
    const parser = createParser({ onEvent: ({ event, id, data }) => this.#take(event, id, JSON.parse(data)) });
    const response = new Response({
      write(chunk, _, done) {
        parser.feed(chunk.toString());
        done();
      },
    });
    this.#following.clear();
    const headers = this.#lastId ? { 'last-event-id': this.#lastId } : {};
    await this.#caller.stream('getRunEvents', { thread, run }, headers, { response, ms }, { tree: `${this.#tree}` });
    return response.statusCode;
  }

  #take(type: string, id: string | undefined, data: Json) {
    const { seen, table } = this.#caller.world;
    const run = this.#tree ? data.run : this.#run.id;
    const draft = this.#drafts.get(run) ?? '';
    const wrong = (how: string) => seen.violations.push(`wrong stream: ${how}, in ${run}`);
    if (type === 'delta') {
      if (data.offset > draft.length) wrong(`a delta at ${data.offset} follows ${draft.length} characters`);
      const sofar = draft.slice(0, data.offset) + data.text;
      this.#drafts.set(run, sofar);
      this.#following.add(run);
      const written = seen.written.some(
        ({ marker, text }) => marker === this.#markers.get(run) && text.startsWith(sofar),
      );
      if (!written) wrong('the deltas give a text that the model never wrote');
      return;
    }
    if (type === 'reasoning_delta' && data.text !== REASONING) wrong('reasoning that the model never wrote');
    if (type === 'pending' || type === 'reasoning_delta') return;
    this.#lastId = id ?? this.#lastId;
    this.#events.push({ ...data, type, run, id });
    if (type === 'started' && !this.#markers.has(run)) this.#markers.set(run, markersIn(data.prompt)[0]);
    if (type === 'ended') seen.shown.push(data);
    if (type !== 'step') return;
    if (this.#following.delete(run) && data.text && draft !== data.text)
      wrong("the deltas do not give the step's text");
    this.#drafts.delete(run);
    for (const { childRun } of data.toolCalls.filter((call) => call.childRun)) {
      const exists = table.items().some(({ sk }) => sk === `run#${childRun}`);
      if (!exists && !this.#isDoomed()) seen.violations.push(`child shown too soon: ${childRun} does not exist yet`);
    }
  }

  #isDoomed(): boolean {
    return isDoomed(this.#caller.world.seen, { workspace: this.#caller.workspace, id: this.#run.thread });
  }
}
