/**
 * Where a run stands in the activity index. It starts on the shelf `rest`, and stays there if it completes, so the usual
 * run costs the index one write. A run that pauses or ends in another way moves, and is then found without the rest.
 */
import type { RunStatus } from '../contract/runs.ts';
import { digest } from '../session/key.ts';
import { partitions, shardOf } from './partitions.ts';

/** Spreads a workspace's writes to one shelf. It may grow in a later release, but never shrink. */
const SHARDS = 4;
const TAG_LENGTH = 4;

const OWN_SHELVES = ['failed', 'incomplete', 'cancelled'] as const;
export const SHELVES = ['rest', 'paused', ...OWN_SHELVES] as const;
export type Shelf = (typeof SHELVES)[number];

export interface ActivityKeys {
  apk?: string;
  /** A run without it is not in the index, whatever its `apk`. */
  ask?: string;
}

/** The shelf of a run that is not paused. */
export function shelfOf(status: RunStatus): Shelf {
  return OWN_SHELVES.find((shelf) => shelf === status) ?? 'rest';
}

export function shelved(workspace: string, run: string, shelf: Shelf): ActivityKeys {
  return { apk: partitions.activity(workspace, shelf, shardOf(run, SHARDS)) };
}

export function shelfPartitions(workspace: string, shelf: Shelf): string[] {
  return Array.from({ length: SHARDS }, (_, shard) => partitions.activity(workspace, shelf, shard));
}

/** What a sort key says of its run's agent and owner, so that most runs of others are passed over unread. */
export interface Tagged {
  agent?: string;
  owner?: string;
}

function tags({ agent, owner }: Tagged): string[] {
  return [agent, owner].map((name) => (name === undefined ? '' : digest(name).slice(0, TAG_LENGTH)));
}

export function tagged(position: string, run: Tagged): ActivityKeys {
  return { ask: [position, ...tags(run)].join('#') };
}

/** Tells from a sort key whether its run may be one of those wanted. Two names can have the same tag. */
export function tagFilter(wanted: Tagged): (ask: string) => boolean {
  const needed = tags(wanted);
  return (ask) => {
    const [, ...found] = ask.split('#');
    return needed.every((tag, index) => !tag || tag === found[index]);
  };
}
