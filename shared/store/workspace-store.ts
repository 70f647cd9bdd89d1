import { Accounts } from './accounts.ts';
import { type ActivitySource, activity, type FoundRun } from './activity.ts';
import { AgentVersions } from './agent-versions.ts';
import type { Backend } from './backend.ts';
import type { Confinement } from './confinement.ts';
import { Deliveries } from './deliveries.ts';
import { Documents } from './documents.ts';
import type { ForkPlan } from './forks.ts';
import { agentFormat, attachmentFormat } from './formats.ts';
import { Keys } from './keys.ts';
import { all, type ListFrom, type Listing } from './listing.ts';
import { Owners } from './owners.ts';
import { partitions } from './partitions.ts';
import { RateCounter } from './rate.ts';
import type { AgentBody, AttachmentBody, StoredAttachment } from './records.ts';
import { copyThread } from './thread-copy.ts';
import type { ThreadRef } from './thread-ref.ts';
import { ThreadStore, type ThreadTraits } from './thread-store.ts';
import { Threads } from './threads.ts';
import { UsageStore } from './usage.ts';
import { Webhooks } from './webhooks.ts';

/** All that one workspace has. Every key made from here holds the workspace's id. */
export class WorkspaceStore {
  readonly id: string;
  readonly keys: Keys;
  readonly owners: Owners;
  readonly agents: Documents<AgentBody>;
  readonly agentVersions: AgentVersions;
  readonly threads: Threads;
  readonly webhooks: Webhooks;
  readonly deliveries: Deliveries;
  readonly rate: RateCounter;
  readonly accounts: Accounts;
  readonly usage: UsageStore;
  readonly #backend: Backend;
  readonly #confinement?: Confinement;

  constructor(backend: Backend, id: string, confinement?: Confinement) {
    this.#backend = backend;
    this.#confinement = confinement;
    this.id = id;
    this.keys = new Keys(backend, id);
    this.owners = new Owners(backend, id);
    this.agents = new Documents(backend, partitions.agents(id), '', agentFormat);
    this.agentVersions = new AgentVersions(backend, id);
    this.threads = new Threads(backend, id, confinement);
    this.webhooks = new Webhooks(backend, id);
    this.deliveries = new Deliveries(backend, id);
    this.rate = new RateCounter(backend, id);
    this.accounts = new Accounts(backend, id);
    this.usage = new UsageStore(backend, id);
  }

  attachmentsOf(parent: string): Documents<AttachmentBody> {
    return new Documents(this.#backend, partitions.attachments(this.id), `${parent}#`, attachmentFormat);
  }

  listAttachments(from?: ListFrom): Listing<StoredAttachment> {
    return new Documents<AttachmentBody>(this.#backend, partitions.attachments(this.id)).list(from);
  }

  allAttachments(): Promise<StoredAttachment[]> {
    return all(this.listAttachments());
  }

  thread({ id, inner, owner, rewinds, copyFrom }: Omit<ThreadRef, 'workspace'> & ThreadTraits): ThreadStore {
    const hidesTraces = this.#confinement?.traces === false;
    return new ThreadStore(this.#backend, { workspace: this.id, id, inner }, { owner, rewinds, copyFrom, hidesTraces });
  }

  copyThread(source: ThreadRef, fork: ThreadRef, { runs, rewinds }: ForkPlan): Promise<void> {
    const [from, to] = [this.thread({ ...source, rewinds }), this.thread(fork)];
    const isWanted = async (): Promise<boolean> => Boolean((await this.threads.living(fork))?.copyFrom);
    return copyThread({ backend: this.#backend, from, to, isWanted }, runs);
  }

  activity(source: ActivitySource, from: ListFrom): Listing<FoundRun | undefined> {
    const living = async (ref: ThreadRef): Promise<ThreadStore | undefined> => {
      const thread = await this.threads.living(ref);
      return thread && this.thread(thread);
    };
    return activity({ backend: this.#backend, workspace: this.id, living }, source, from);
  }

  /** Deletes usage, keys, webhooks, attachments and agents. It yields after each batch. */
  async *eraseConfiguration(): AsyncGenerator<void> {
    for (const partition of [
      partitions.keys,
      partitions.webhooks,
      partitions.attachments,
      partitions.agents,
      partitions.agentVersions,
      partitions.owners,
      partitions.rate,
      partitions.accounts,
    ]) {
      yield* this.#backend.table.erase({ partition: partition(this.id) });
    }
    for (const partition of this.usage.partitions()) yield* this.#backend.table.erase({ partition });
  }
}
