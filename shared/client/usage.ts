import type { UsageGroup, UsageRow } from '../contract/activity.ts';
import type { Run, RunStatus } from '../contract/runs.ts';
import { type Listing, type ListOptions, listing } from './listing.ts';
import type { Transport } from './transport.ts';

export interface PeriodOptions extends ListOptions {
  /** The first UTC day, as `YYYY-MM-DD`, or the first moment. */
  since?: string | Date;
  /** The last UTC day, or the first moment that is left out. */
  until?: string | Date;
}

export interface RunSearch extends PeriodOptions {
  status?: RunStatus;
  agent?: string;
  owner?: string;
  /** Whether a call in the run, or under it, waits for an answer. */
  pending?: boolean;
}

export interface UsageOptions extends PeriodOptions {
  /** Without it, one row has the total. */
  groupBy?: UsageGroup | readonly UsageGroup[];
  owner?: string;
  agent?: string;
  model?: string;
}

function withTimes<Options extends PeriodOptions>({ since, until, ...rest }: Options): ListOptions {
  const text = (time: PeriodOptions['since']): string | undefined => (time instanceof Date ? time.toISOString() : time);
  return { ...rest, since: text(since), until: text(until) } as ListOptions;
}

export function searchRuns(transport: Transport, options: RunSearch = {}): Listing<Run> {
  return listing(transport, '/v1/runs', withTimes(options));
}

export function listUsage(transport: Transport, options: UsageOptions = {}): Listing<UsageRow> {
  return listing(transport, '/v1/usage', withTimes({ ...options, groupBy: options.groupBy?.toString() }));
}
