import type { ForkInput, RewindInput } from '../contract/rewinds.ts';
import type { ExportLine } from '../contract/streamed.ts';
import type { NewThreadInput, Thread, ThreadInput } from '../contract/threads.ts';
import { connectionFailed } from './error.ts';
import { type Listing, type ListOptions, listing } from './listing.ts';
import { postOnce } from './once.ts';
import { type CallOptions, path, type Transport } from './transport.ts';

export interface OnceOptions extends CallOptions {
  /** Default: a random one. A repeat with the same key does nothing more. */
  idempotencyKey?: string;
}

export class Threads {
  readonly #transport: Transport;

  constructor(transport: Transport) {
    this.#transport = transport;
  }

  list(options?: ListOptions & { agent?: string; owner?: string }): Listing<Thread> {
    return listing(this.#transport, '/v1/threads', options);
  }

  /** Makes a thread with a random id, which is the only way for an owner key. */
  async create(input: NewThreadInput = {}, { idempotencyKey, signal }: OnceOptions = {}): Promise<Thread> {
    return postOnce(this.#transport, { path: '/v1/threads', body: input, signal }, idempotencyKey);
  }

  async get(thread: string, { signal }: CallOptions = {}): Promise<Thread> {
    return this.#transport.json({ path: path`/v1/threads/${thread}`, signal });
  }

  /** A field that is left out keeps its value. First use creates a thread, so this is optional. */
  async put(thread: string, input: ThreadInput = {}, { signal }: CallOptions = {}): Promise<Thread> {
    return this.#transport.json({ method: 'PUT', path: path`/v1/threads/${thread}`, body: input, signal });
  }

  async delete(thread: string, { signal }: CallOptions = {}): Promise<void> {
    return this.#transport.json({ method: 'DELETE', path: path`/v1/threads/${thread}`, repeat: 'unsafe', signal });
  }

  /** Undoes the top-level run `before` and every later one, in all the thread's sessions. */
  async rewind(thread: string, input: RewindInput, { idempotencyKey, signal }: OnceOptions = {}): Promise<Thread> {
    return postOnce(this.#transport, { path: path`/v1/threads/${thread}/rewind`, body: input, signal }, idempotencyKey);
  }

  /** Makes a new thread that remembers what this one did before the run `before`, or does now. */
  async fork(thread: string, input: ForkInput = {}, { idempotencyKey, signal }: OnceOptions = {}): Promise<Thread> {
    return postOnce(this.#transport, { path: path`/v1/threads/${thread}/forks`, body: input, signal }, idempotencyKey);
  }

  /** All of the thread, a line at a time. It throws if the export is cut off. */
  async *export(thread: string, { signal }: CallOptions = {}): AsyncGenerator<ExportLine> {
    const transport = this.#transport;
    const response = await transport.send({ path: path`/v1/threads/${thread}/export`, signal }, async (answer) => {
      await transport.expect(answer, 'application/x-ndjson');
      return answer;
    });
    let rest = '';
    for await (const chunk of transport.text(response, signal)) {
      const lines = chunk.split('\n');
      lines[0] = rest + lines[0];
      rest = lines.pop() ?? '';
      for (const text of lines) {
        const line = transport.parse<ExportLine>(text);
        yield line;
        if (line.type === 'end') return;
      }
    }
    throw connectionFailed(transport.url, 'the export was cut off');
  }
}
