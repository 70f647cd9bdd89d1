import * as z from 'zod';
import { PageQuery, pageOf, Slug, ThreadId } from './common.ts';
import type { Route } from './route.ts';
import { RUN_STATUSES, Run, Usage } from './runs.ts';

export const USAGE_GROUPS = ['owner', 'day', 'agent', 'model'] as const;
export type UsageGroup = (typeof USAGE_GROUPS)[number];

const Moment = z.union([z.iso.date(), z.iso.datetime({ offset: true })], {
  error: 'use a UTC day such as "2027-01-31", or a time such as "2027-01-31T09:00:00Z"',
});

const period = {
  since: Moment.optional().meta({ description: 'The first UTC day, or the first moment.' }),
  until: Moment.optional().meta({ description: 'The last UTC day, or the first moment that is left out.' }),
};

export const ActivityQuery = PageQuery.extend({
  status: z.enum(RUN_STATUSES).optional(),
  agent: Slug.optional(),
  owner: ThreadId.optional(),
  pending: z.enum(['true', 'false']).optional().meta({ description: 'Whether a call in it waits for an answer.' }),
  ...period,
});
export type ActivityQuery = z.infer<typeof ActivityQuery>;

const GROUP = `(${USAGE_GROUPS.join('|')})`;

export const UsageQuery = PageQuery.extend({
  groupBy: z
    .string()
    .regex(new RegExp(`^(${GROUP}(,${GROUP})*)?$`), `use any of ${USAGE_GROUPS.join(', ')}, joined by commas`)
    .optional()
    .meta({ description: `Any of ${USAGE_GROUPS.join(', ')}, joined by commas. Without it, one row has the total.` }),
  owner: ThreadId.optional(),
  agent: Slug.optional(),
  model: z.string().min(1).max(256).optional(),
  ...period,
});
export type UsageQuery = z.infer<typeof UsageQuery>;

export const UsageRow = z
  .object({
    owner: z.string().nullable().optional().meta({ description: 'Null for threads with none, and erased owners.' }),
    day: z.iso.date().optional().meta({ description: 'The UTC day on which the runs ended.' }),
    agent: z.string().optional(),
    model: z.string().nullable().optional().meta({ description: 'Null for runs that no model billed.' }),
    runs: z.int().meta({ description: 'Runs that started. One that used several models counts under its last.' }),
    ...Usage.shape,
  })
  .meta({ id: 'UsageRow', description: 'It has the fields that `groupBy` names, and their totals.' });
export type UsageRow = z.infer<typeof UsageRow>;

const get = { method: 'GET', via: 'api', access: ['read', 'run'], statuses: [200] } as const;

export const ACTIVITY_ROUTES = {
  listWorkspaceRuns: {
    ...get,
    path: '/v1/runs',
    summary: "List the workspace's runs, newest first",
    description: '`since` and `until` are about `createdAt`.',
    query: ActivityQuery,
    answer: pageOf(Run),
  },
  getUsage: {
    ...get,
    path: '/v1/usage',
    summary: 'Add up runs and tokens by owner, day, agent and model',
    description: 'It counts every UTC day that the period touches, and may be two minutes behind.',
    query: UsageQuery,
    answer: pageOf(UsageRow),
  },
} as const satisfies Record<string, Route>;
