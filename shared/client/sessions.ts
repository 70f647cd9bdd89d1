import type { Link } from '../contract/files.ts';
import type { Deliverable, Run } from '../contract/runs.ts';
import type { Session, SessionDetail, TimelineEntry } from '../contract/sessions.ts';
import { downloadBlob } from './files.ts';
import { type Listing, type ListOptions, listing } from './listing.ts';
import { postRun, type StartOptions } from './runs.ts';
import { type CallOptions, path, type Transport } from './transport.ts';

export interface DownloadOptions extends CallOptions {
  /** Default: the latest. */
  version?: number;
  /** The run that wrote it. It is needed only once a rewind has undone that run. */
  run?: string;
}

export class Sessions {
  readonly #transport: Transport;

  constructor(transport: Transport) {
    this.#transport = transport;
  }

  list(thread: string, options?: ListOptions): Listing<Session> {
    return listing(this.#transport, path`/v1/threads/${thread}/sessions`, options);
  }

  async get(thread: string, session: string, { signal }: CallOptions = {}): Promise<SessionDetail> {
    return this.#transport.json({ path: path`/v1/threads/${thread}/sessions/${session}`, signal });
  }

  timeline(thread: string, session: string, options?: ListOptions & { run?: string }): Listing<TimelineEntry> {
    return listing(this.#transport, path`/v1/threads/${thread}/sessions/${session}/timeline`, options);
  }

  /** Queues a run that makes the session forget. */
  async reset(thread: string, session: string, options?: StartOptions): Promise<Run> {
    return postRun(this.#transport, path`/v1/threads/${thread}/sessions/${session}/reset`, undefined, options);
  }

  /** The latest version of each. */
  deliverables(thread: string, session: string, options?: ListOptions): Listing<Deliverable> {
    return listing(this.#transport, path`/v1/threads/${thread}/sessions/${session}/deliverables`, options);
  }

  /** A deliverable's bytes, with its media type as the blob's `type`. */
  async download(thread: string, session: string, name: string, options: DownloadOptions = {}): Promise<Blob> {
    const { version, run, signal } = options;
    const from = path`/v1/threads/${thread}/sessions/${session}/deliverables/${name}`;
    return downloadBlob(this.#transport, { path: from, query: { version, run }, signal });
  }

  /** A short-lived address of a deliverable. It needs no key. */
  async link(thread: string, session: string, name: string, options: DownloadOptions = {}): Promise<Link> {
    const { version, run, signal } = options;
    const of = path`/v1/threads/${thread}/sessions/${session}/deliverables/${name}`;
    return this.#transport.json({ path: of, query: { version, run, link: true }, signal });
  }
}
