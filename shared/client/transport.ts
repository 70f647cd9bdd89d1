import type { Upload } from '../contract/files.ts';
import { Credentials, type KeySource } from './credentials.ts';
import { connectionFailed, refusal, SubthreadError, unexpectedAnswer } from './error.ts';
import { backOff, type Repeat, type RetryOptions } from './retry.ts';

/** The service answers a long poll within 25 s and keeps a stream alive every 10 s, so this much silence is a dead line. */
const SILENCE_MS = 60_000;

export interface ClientOptions extends RetryOptions {
  /** The base URL, with its stage if it has one. It may come straight from the environment: undefined is refused. */
  url: string | undefined;
  /**
   * An API key. Only `health` and `openApi` need none. For a key that expires, pass a function that fetches one: it is
   * called at the first request, and again whenever its key is refused.
   */
  key?: KeySource;
  fetch?: (url: string, init: RequestInit) => Promise<Response>;
  /** Reads each JSON answer and event. The default, `JSON.parse`, rounds a number such as a 64-bit id in a tool's input. */
  parse?: (text: string) => unknown;
}

export interface CallOptions {
  signal?: AbortSignal;
}

export interface ApiRequest extends CallOptions {
  method?: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  path: string;
  query?: object;
  headers?: Record<string, string | undefined>;
  body?: unknown;
  /** Default `safe`. */
  repeat?: Repeat;
}

/** A template tag that encodes each id. URLs resolve "." and "..", which would reach another route. */
export function path(parts: TemplateStringsArray, ...ids: string[]): string {
  const encode = (id: string, index: number): string => {
    if (typeof id === 'string' && !/^\.{0,2}$|\p{Cs}/u.test(id)) return encodeURIComponent(id);
    throw new SubthreadError('invalid_request', `${JSON.stringify(id)} cannot be the id after "${parts[index]}".`);
  };
  return String.raw(parts, ...ids.map(encode));
}

function baseUrl(url = ''): string {
  const parsed = URL.canParse(url) ? new URL(url) : undefined;
  if (parsed && /^https?:$/.test(parsed.protocol) && !parsed.username && !parsed.password) {
    return parsed.origin + parsed.pathname.replace(/\/+$/, '');
  }
  throw new SubthreadError(
    'invalid_options',
    'url: use an http or https URL with no password in it, such as "http://127.0.0.1:4700".',
  );
}

function given(values: object = {}): [string, string][] {
  return Object.entries(values).flatMap(([name, value]) =>
    value === undefined || value === null ? [] : [[name, String(value)]],
  );
}

export class Transport {
  readonly url: string;
  readonly #options: ClientOptions;
  readonly #credentials: Credentials;
  #reached = false;

  constructor(options: ClientOptions) {
    this.url = baseUrl(options.url);
    this.#options = options;
    this.#credentials = new Credentials(options.key);
  }

  /** Whether any request has succeeded. */
  get reached(): boolean {
    return this.#reached;
  }

  /** A URL that has never worked is more likely wrong than down, so it gets no patience. */
  backOff(repeat: Repeat, signal?: AbortSignal): (error: unknown) => Promise<void> {
    return backOff(this.#options, repeat === 'patient' && !this.#reached ? 'safe' : repeat, signal);
  }

  /** Tries until `read` has made something of a successful answer. */
  async send<Result>(request: ApiRequest, read: (response: Response) => Promise<Result>): Promise<Result> {
    const pause = this.backOff(request.repeat ?? 'safe', request.signal);
    for (;;) {
      try {
        return await this.once(request, read);
      } catch (error) {
        await pause(error);
      }
    }
  }

  json<Result>(request: ApiRequest): Promise<Result> {
    return this.send(request, async (response) => {
      if (request.method === 'DELETE' && response.status !== 200) {
        const text = await response.text();
        return (text ? this.parse(text) : undefined) as Result;
      }
      await this.expect(response, 'application/json');
      let text = '';
      for await (const chunk of this.text(response, request.signal)) text += chunk;
      return this.parse<Result>(text);
    });
  }

  parse<Value>(text: string): Value {
    return (this.#options.parse ?? JSON.parse)(text) as Value;
  }

  /** A web server that answers every path with a page is a wrong URL, whatever its status says. */
  async expect(response: Response, mediaType: string): Promise<void> {
    if (response.headers.get('content-type')?.startsWith(mediaType)) return;
    await response.body?.cancel();
    throw unexpectedAnswer(response, response.url || this.url);
  }

  once<Result>(request: ApiRequest, read: (response: Response) => Promise<Result>): Promise<Result> {
    return this.#credentials.use((key) => this.#request(key?.trim(), request, read));
  }

  async #request<Result>(
    key: string | undefined,
    request: ApiRequest,
    read: (response: Response) => Promise<Result>,
  ): Promise<Result> {
    const { method = 'GET', signal } = request;
    const { fetch: send = fetch } = this.#options;
    const query = new URLSearchParams(given(request.query)).toString();
    const url = this.url + request.path;
    const body = JSON.stringify(request.body);
    const headers = this.#headers(key, { ...request.headers, 'Content-Type': body && 'application/json' });
    const silence = new AbortController();
    const timer = setTimeout(() => silence.abort(new Error('no answer came')), SILENCE_MS);
    try {
      const response = await send(query ? `${url}?${query}` : url, {
        method,
        headers,
        body,
        // Followed, a redirect would turn a POST into a GET, and drop the key.
        redirect: 'manual',
        signal: signal ? AbortSignal.any([signal, silence.signal]) : silence.signal,
      });
      if (!response.ok) throw await refusal(response, url);
      clearTimeout(timer);
      this.#reached = true;
      return await read(response);
    } catch (error) {
      throw this.#failure(error, signal);
    } finally {
      clearTimeout(timer);
    }
  }

  /** Sends bytes by a signed request, without the API key. It has no time limit, as a large file may take long. */
  async sendSigned({ url, method, headers }: Upload['upload'], body: Blob, signal?: AbortSignal): Promise<void> {
    const { fetch: send = fetch } = this.#options;
    const pause = this.backOff('safe', signal);
    for (;;) {
      try {
        const response = await send(url, { method, headers, body, signal });
        const answer = await response.text();
        if (response.ok) return;
        const { status } = response;
        const cause = /<Message>(.*?)<\/Message>/s.exec(answer)?.[1] ?? '';
        throw new SubthreadError('upload_failed', `The bucket answered the upload with ${status}. ${cause}`, {
          status,
        });
      } catch (error) {
        await pause(this.#failure(error, signal, new URL(url).origin));
      }
    }
  }

  /** The body as it arrives. Leaving the loop closes the connection. */
  async *bytes(response: Response, signal?: AbortSignal): AsyncGenerator<Uint8Array<ArrayBuffer>> {
    const reader = response.body?.getReader();
    if (!reader) return;
    const close = (): void => void reader.cancel().catch(() => undefined);
    let silent = false;
    // The signal that fetch has is a combined one, which some runtimes collect while the body is still read.
    signal?.addEventListener('abort', close);
    try {
      for (;;) {
        signal?.throwIfAborted();
        const timer = setTimeout(() => {
          silent = true;
          close();
        }, SILENCE_MS);
        const { done, value } = await reader.read().finally(() => clearTimeout(timer));
        signal?.throwIfAborted();
        if (silent) throw new Error('the answer stalled');
        if (done) return;
        yield value;
      }
    } catch (error) {
      throw this.#failure(error, signal);
    } finally {
      signal?.removeEventListener('abort', close);
      close();
    }
  }

  async *text(response: Response, signal?: AbortSignal): AsyncGenerator<string> {
    const decoder = new TextDecoder();
    for await (const chunk of this.bytes(response, signal)) yield decoder.decode(chunk, { stream: true });
  }

  #failure(error: unknown, signal?: AbortSignal, url = this.url): unknown {
    if (signal?.aborted) return signal.reason;
    return error instanceof SubthreadError ? error : connectionFailed(url, error);
  }

  #headers(key: string | undefined, more: object): Record<string, string> {
    const headers = given({ Authorization: key ? `Bearer ${key}` : undefined, ...more });
    const [bad] = headers.find(([, value]) => /[^ -~]/.test(value)) ?? [];
    if (bad) throw new SubthreadError('invalid_options', `${bad}: use printable ASCII characters only.`);
    return Object.fromEntries(headers);
  }
}
