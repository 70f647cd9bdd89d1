import { createHash } from 'node:crypto';
import { STAGING } from './schema.ts';
import { sortable } from './table.ts';
import type { ThreadRef } from './thread-ref.ts';

/** Every partition key and object prefix. No id holds `#` or `/`, so no two of these can read the same. */
export const partitions = {
  workspaces: 'workspaces',
  turns: 'turns',
  keys: (workspace: string): string => `keys#${workspace}`,
  agents: (workspace: string): string => `agents#${workspace}`,
  agentVersions: (workspace: string): string => `versions#${workspace}`,
  attachments: (workspace: string): string => `attachments#${workspace}`,
  webhooks: (workspace: string): string => `webhooks#${workspace}`,
  threads: (workspace: string): string => `threads#${workspace}`,
  owners: (workspace: string): string => `owners#${workspace}`,
  rate: (workspace: string): string => `rate#${workspace}`,
  accounts: (workspace: string): string => `accounts#${workspace}`,
  tallies: (workspace: string, shard: number): string => `usage#${workspace}#${shard}`,
  totals: (workspace: string): string => `totals#${workspace}`,
  /** A thread's runs, sessions, uploads and budgets. */
  thread: ({ workspace, inner }: ThreadRef): string => `thread#${workspace}#${inner}`,
  log: ({ workspace, inner }: ThreadRef, session: string): string => `log#${workspace}#${inner}#${session}`,
  /** Of the list index. */
  runList: ({ workspace, inner }: ThreadRef): string => `runs#${workspace}#${inner}`,
  sessionList: ({ workspace, inner }: ThreadRef): string => `sessions#${workspace}#${inner}`,
  deliveryList: (workspace: string, webhookInner: string): string => `deliveries#${workspace}#${webhookInner}`,
  tallyList: (workspace: string, account: string): string => `tallies#${workspace}#${account}`,
  /** Of the activity index. */
  activity: (workspace: string, shelf: string, shard: number): string => `${workspace}#${shelf}#${shard}`,
  objects: ({ workspace, inner }: ThreadRef): string => `${workspace}/${inner}/`,
  staging: ({ workspace, inner }: ThreadRef): string => `${STAGING.prefix}${workspace}/${inner}/`,
};

/** Spreads the due index's writes. It may grow in a later release, but never shrink. */
export const DUE_SHARDS = 8;

/**
 * `due:*`: look at it from this time on. Runs stand apart, so that no backlog of other work holds them up.
 * `idle`: a thread last used at this time, which has no retention of its own.
 */
export type Schedule = 'due:run' | 'due:erase' | 'due:delivery' | 'due:versions' | 'due:usage' | 'idle';

export interface DueKeys {
  dpk?: string;
  dsk?: string;
}

/** Spreads ids evenly over up to 256 shards. */
export function shardOf(id: string, shards: number): number {
  return createHash('sha256').update(id).digest().readUInt8() % shards;
}

export function dueKeys(schedule: Schedule, id: string, at: number): DueKeys {
  return { dpk: `${schedule}#${shardOf(id, DUE_SHARDS)}`, dsk: sortable(at) };
}

/** The attributes of an item that the janitor deletes at this time, with nothing else to do about it. */
export function expiring(id: string, expiresAt: number): DueKeys & { expires: true } {
  return { expires: true, ...dueKeys('due:erase', id, expiresAt) };
}

export const NOT_DUE: DueKeys = { dpk: undefined, dsk: undefined };
