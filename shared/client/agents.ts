import type { AgentVersion, RestoreInput } from '../contract/agent-versions.ts';
import type { Agent, AgentInput, AgentTree, Attachment, AttachmentInput, AttachmentPatch } from '../contract/agents.ts';
import { type Listing, type ListOptions, listing } from './listing.ts';
import { type ApiRequest, type CallOptions, path, type Transport } from './transport.ts';

export interface WriteOptions extends CallOptions {
  /** The `etag` that was read: `precondition_failed` if it has changed since. */
  ifMatch?: string;
  /** `*`: only create, never replace. */
  ifNoneMatch?: '*';
}

function write(method: ApiRequest['method'], to: string, body: unknown, options: WriteOptions = {}): ApiRequest {
  const { ifMatch, ifNoneMatch, signal } = options;
  const repeat = ifMatch || ifNoneMatch || method === 'DELETE' ? 'unsafe' : 'safe';
  return { method, path: to, body, headers: { 'If-Match': ifMatch, 'If-None-Match': ifNoneMatch }, repeat, signal };
}

function versionPath(agent: string, version: number): string {
  return path`/v1/agents/${agent}/versions/${String(version)}`;
}

export class Agents {
  readonly #transport: Transport;

  constructor(transport: Transport) {
    this.#transport = transport;
  }

  list(options?: ListOptions): Listing<Agent> {
    return listing(this.#transport, '/v1/agents', options);
  }

  async get(agent: string, { signal }: CallOptions = {}): Promise<Agent> {
    return this.#transport.json({ path: path`/v1/agents/${agent}`, signal });
  }

  /** Creates the agent or replaces it. Its attachments are untouched. */
  async put(agent: string, input: AgentInput, options?: WriteOptions): Promise<Agent> {
    return this.#transport.json(write('PUT', path`/v1/agents/${agent}`, input, options));
  }

  async patch(agent: string, input: AgentInput, options?: WriteOptions): Promise<Agent> {
    return this.#transport.json(write('PATCH', path`/v1/agents/${agent}`, input, options));
  }

  async delete(agent: string, options?: WriteOptions): Promise<void> {
    return this.#transport.json(write('DELETE', path`/v1/agents/${agent}`, undefined, options));
  }

  /** Its last 100 versions, newest first. */
  versions(agent: string, options?: ListOptions): Listing<AgentVersion> {
    return listing(this.#transport, path`/v1/agents/${agent}/versions`, options);
  }

  async version(agent: string, version: number, { signal }: CallOptions = {}): Promise<AgentVersion> {
    return this.#transport.json({ path: versionPath(agent, version), signal });
  }

  /** Saves an earlier version as the next one. Its tools keep the headers that the agent has now. */
  async restore(
    agent: string,
    version: number,
    options: RestoreInput & Omit<WriteOptions, 'ifNoneMatch'> = {},
  ): Promise<Agent> {
    const { dropMissingHeaders } = options;
    return this.#transport.json(
      write('POST', `${versionPath(agent, version)}/restore`, { dropMissingHeaders }, options),
    );
  }

  /** Every agent and attachment under it. */
  async tree(agent: string, { signal }: CallOptions = {}): Promise<AgentTree> {
    return this.#transport.json({ path: path`/v1/agents/${agent}/tree`, signal });
  }
}

function attachmentPath(parent: string, id: string): string {
  return path`/v1/agents/${parent}/attachments/${id}`;
}

export class Attachments {
  readonly #transport: Transport;

  constructor(transport: Transport) {
    this.#transport = transport;
  }

  list(parent: string, options?: ListOptions): Listing<Attachment> {
    return listing(this.#transport, path`/v1/agents/${parent}/attachments`, options);
  }

  /** Those of every agent, or only those that lead to `target`. */
  search(options?: ListOptions & { target?: string }): Listing<Attachment> {
    return listing(this.#transport, '/v1/attachments', options);
  }

  async get(parent: string, id: string, { signal }: CallOptions = {}): Promise<Attachment> {
    return this.#transport.json({ path: attachmentPath(parent, id), signal });
  }

  async put(parent: string, id: string, input: AttachmentInput, options?: WriteOptions): Promise<Attachment> {
    return this.#transport.json(write('PUT', attachmentPath(parent, id), input, options));
  }

  async patch(parent: string, id: string, input: AttachmentPatch, options?: WriteOptions): Promise<Attachment> {
    return this.#transport.json(write('PATCH', attachmentPath(parent, id), input, options));
  }

  async delete(parent: string, id: string, options?: WriteOptions): Promise<void> {
    return this.#transport.json(write('DELETE', attachmentPath(parent, id), undefined, options));
  }
}
