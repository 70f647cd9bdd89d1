import type { Backend } from './backend.ts';
import { Deliveries } from './deliveries.ts';
import { Documents } from './documents.ts';
import { agentFormat, attachmentFormat } from './formats.ts';
import { all } from './listing.ts';
import { partitions } from './partitions.ts';
import { RateCounter } from './rate.ts';
import type { AgentBody, AttachmentBody, KeyBody, StoredAttachment } from './records.ts';
import type { ThreadRef } from './thread-ref.ts';
import { ThreadStore } from './thread-store.ts';
import { Threads } from './threads.ts';
import { Webhooks } from './webhooks.ts';

/** All that one workspace has. Every key made from here holds the workspace's id. */
export class WorkspaceStore {
  readonly id: string;
  readonly keys: Documents<KeyBody>;
  readonly agents: Documents<AgentBody>;
  readonly threads: Threads;
  readonly webhooks: Webhooks;
  readonly deliveries: Deliveries;
  readonly rate: RateCounter;
  readonly #backend: Backend;

  constructor(backend: Backend, id: string) {
    this.#backend = backend;
    this.id = id;
    this.keys = new Documents(backend, partitions.keys(id));
    this.agents = new Documents(backend, partitions.agents(id), '', agentFormat);
    this.threads = new Threads(backend, id);
    this.webhooks = new Webhooks(backend, id);
    this.deliveries = new Deliveries(backend, id);
    this.rate = new RateCounter(backend, id);
  }

  attachmentsOf(parent: string): Documents<AttachmentBody> {
    return new Documents(this.#backend, partitions.attachments(this.id), `${parent}#`, attachmentFormat);
  }

  allAttachments(): Promise<StoredAttachment[]> {
    return all(new Documents<AttachmentBody>(this.#backend, partitions.attachments(this.id)).list());
  }

  thread({ id, inner }: Omit<ThreadRef, 'workspace'>): ThreadStore {
    return new ThreadStore(this.#backend, { workspace: this.id, id, inner });
  }

  /** Deletes keys, webhooks, attachments and agents. It yields after each batch. */
  async *eraseConfiguration(): AsyncGenerator<void> {
    for (const partition of [
      partitions.keys,
      partitions.webhooks,
      partitions.attachments,
      partitions.agents,
      partitions.rate,
    ]) {
      yield* this.#backend.table.erase({ partition: partition(this.id) });
    }
  }
}
