import type { UsageGroup } from '../../shared/client/index.ts';
import { CONNECTION_FLAGS, CONNECTION_USAGE, connect } from './connect.ts';
import { readFlags } from './flags.ts';
import { columns, FILTER_FLAGS, FILTER_USAGE } from './table.ts';

export const usage = `Usage: subthread usage [options]

Adds up the workspace's runs and tokens. It may be two minutes behind.

  --group-by <g>    Any of owner, day, agent and model, joined by commas (default: day)
${FILTER_USAGE}
  --model <name>    Only this model's
${CONNECTION_USAGE}`;

const FLAGS = {
  ...CONNECTION_FLAGS,
  ...FILTER_FLAGS,
  model: { type: 'string' },
  'group-by': { type: 'string', default: 'day' },
} as const;

const COUNTS = { runs: 'runs', inputTokens: 'input', cachedInputTokens: 'of it cached', outputTokens: 'output' };

export async function run(args: string[]): Promise<void> {
  const flags = readFlags(args, FLAGS);
  const { agent, owner, model, since, until } = flags;
  const groupBy = flags['group-by'].split(',').filter(Boolean) as UsageGroup[];
  const items = await connect(flags).usage({ groupBy, agent, owner, model, since, until, limit: 100 }).all();

  if (flags.json) return console.log(JSON.stringify(items));
  if (items.length === 0) return console.log('There is no usage to show.');
  const counts = Object.keys(COUNTS) as (keyof typeof COUNTS)[];
  const rows = items.map((item) => [...groupBy, ...counts].map((field) => item[field] ?? null));
  const totals = counts.map((count) => items.reduce((sum, item) => sum + item[count], 0));
  if (rows.length > 1) rows.push([...groupBy.map((_, index) => (index === 0 ? 'total' : '')), ...totals]);
  console.log(columns([...groupBy, ...Object.values(COUNTS)], rows));
}
