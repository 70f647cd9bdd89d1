/**
 * An agent's earlier versions. The current one is only in the agent's own item, and is copied here before it is replaced.
 * So a crash or a lost race can leave a spare copy of the current version, but no gap and no version that was never saved.
 */
import { type AgentVersion, KEPT_VERSIONS } from '../contract/agent-versions.ts';
import type { Order } from '../contract/common.ts';
import { parseJson } from '../contract/json.ts';
import type { Backend } from './backend.ts';
import { holds } from './expressions.ts';
import type { ListFrom, Listing } from './listing.ts';
import { dueKeys, partitions } from './partitions.ts';
import type { StoredAgent } from './records.ts';
import { type Key, LAST, sortable } from './table.ts';

export const VERSION_ERASURE_PREFIX = 'erase-versions#';

/** Asks the janitor to erase an agent's versions, if the agent is gone by then. */
export interface VersionErasure extends Key {
  workspace: string;
  agent: string;
  inner: string;
  dsk?: string;
}

interface VersionItem extends Key {
  json: string;
}

function oldestKept(current: AgentVersion): number {
  return Math.max(1, current.version - KEPT_VERSIONS + 1);
}

/** Versions are filed under the agent's inner id, so a new agent of the same id has none. */
export class AgentVersions {
  readonly #backend: Backend;
  readonly #workspace: string;
  readonly #partition: string;

  constructor(backend: Backend, workspace: string) {
    this.#backend = backend;
    this.#workspace = workspace;
    this.#partition = partitions.agentVersions(workspace);
  }

  /** Call this before `current` is replaced. Racing callers write the same copy. */
  async keep(inner: string, current: AgentVersion): Promise<void> {
    const { table } = this.#backend;
    const expired = oldestKept(current) - 1;
    if (expired > 0) await table.delete(this.#key(inner, expired));
    await table.put<VersionItem>({ ...this.#key(inner, current.version), json: JSON.stringify(current) });
  }

  async get(inner: string, current: AgentVersion, version: number): Promise<AgentVersion | undefined> {
    if (version === current.version) return current;
    if (version > current.version || version < oldestKept(current)) return undefined;
    const item = await this.#backend.table.get<VersionItem>(this.#key(inner, version));
    return item && parseJson<AgentVersion>(item.json);
  }

  /** The kept versions, `current` among them. A position is a version's number. */
  async *list(inner: string, current: AgentVersion, { after, order, pageSize }: ListFrom): Listing<AgentVersion> {
    const reached = Number(after) || undefined;
    const from = Math.max(oldestKept(current), order === 'desc' ? 0 : (reached ?? 0) + 1);
    const to = order === 'desc' && reached ? Math.min(current.version, reached - 1) : current.version;
    for await (const value of this.#range(inner, current, { from, to, order, pageSize })) {
      yield { position: String(value.version), value };
    }
  }

  /** Call this before the agent is deleted. After `afterSeconds`, no save that read the agent may still be writing. */
  async scheduleErasure({ id, inner }: StoredAgent, afterSeconds: number): Promise<void> {
    const { table, now } = this.#backend;
    await table.put<VersionErasure>({
      pk: this.#partition,
      sk: VERSION_ERASURE_PREFIX + inner,
      workspace: this.#workspace,
      agent: id,
      inner,
      ...dueKeys('due:versions', inner, now() + afterSeconds * 1000),
    });
  }

  /** It yields after each batch. */
  erase(inner: string): AsyncGenerator<void> {
    return this.#backend.table.erase({ partition: this.#partition, from: `${inner}#`, to: `${inner}#${LAST}` });
  }

  /** An erasure that has been scheduled again since it was read stays. */
  async forget(erasure: VersionErasure): Promise<void> {
    await this.#backend.table.delete(erasure, holds({ dsk: erasure.dsk }));
  }

  async *#range(
    inner: string,
    current: AgentVersion,
    { from, to, order, pageSize }: { from: number; to: number; order?: Order; pageSize?: number },
  ): AsyncGenerator<AgentVersion> {
    const withCurrent = from <= current.version && current.version <= to;
    if (withCurrent && order === 'desc') yield current;
    const earlier = this.#backend.table.query<VersionItem>({
      partition: this.#partition,
      from: this.#key(inner, from).sk,
      to: this.#key(inner, Math.min(to, current.version - 1)).sk,
      order,
      pageSize,
    });
    for await (const { json } of earlier) yield parseJson<AgentVersion>(json);
    if (withCurrent && order !== 'desc') yield current;
  }

  #key(inner: string, version: number): Key {
    return { pk: this.#partition, sk: `${inner}#${sortable(version)}` };
  }
}
