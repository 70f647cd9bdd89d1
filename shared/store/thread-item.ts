import { parseJson } from '../contract/json.ts';
import type { DueKeys } from './partitions.ts';
import type { Key } from './table.ts';
import type { ThreadRef } from './thread-ref.ts';

/** How a fork came to be. */
export interface Origin {
  /** A hash of the source and the idempotency key, by which a retry knows the fork. */
  request: string;
  before?: string;
  /** When the first thread of its lineage was created. */
  createdAt: number;
}

/** What a thread has only if it is a fork, or has been rewound. */
interface Branching {
  /** The number of the last rewind that was announced. */
  rewinds?: number;
  origin?: Origin;
  /** The source of a fork, until its copy is whole. */
  copyFrom?: ThreadRef;
}

export interface StoredThread extends ThreadRef, Branching {
  owner?: string;
  /** Its place in the lists of threads. */
  position: string;
  title?: string;
  metadata?: Record<string, unknown>;
  retentionDays?: number;
  agents: string[];
  createdAt: number;
  usedAt: number;
}

/** What is left of a deleted thread until all its data is. */
export interface Tombstone extends ThreadRef {
  /** These find the link that lists it under its owner. */
  owner?: string;
  position: string;
  goneAt: number;
  /** Its sort key: the thread's id, or another once that id is in use again. */
  place: string;
  /** The first sweep has erased the sessions up to this one. */
  sweptTo?: string;
}

export interface ThreadItem extends Key, DueKeys, Branching {
  workspace: string;
  id: string;
  inner: string;
  owner?: string;
  /** JSON text. */
  title?: string;
  metadata?: string;
  retentionDays?: number;
  agents?: Set<string>;
  createdAt: number;
  usedAt: number;
  goneAt?: number;
  sweptTo?: string;
  lpk?: string;
  lsk?: string;
}

export function readThread(item: ThreadItem): StoredThread | Tombstone {
  const { workspace, id, inner, owner, lsk: position = '', goneAt, retentionDays, createdAt, usedAt } = item;
  if (goneAt !== undefined)
    return { workspace, id, inner, owner, position, goneAt, place: item.sk, sweptTo: item.sweptTo };
  const title = item.title && parseJson<string>(item.title);
  const metadata = item.metadata ? parseJson<Record<string, unknown>>(item.metadata) : undefined;
  return {
    workspace,
    id,
    inner,
    owner,
    position,
    title,
    metadata,
    retentionDays,
    agents: [...(item.agents ?? [])].sort(),
    createdAt,
    usedAt,
    rewinds: item.rewinds,
    origin: item.origin,
    copyFrom: item.copyFrom,
  };
}
