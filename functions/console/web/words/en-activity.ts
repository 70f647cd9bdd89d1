import { formatFor } from './format.ts';

const { count, number } = formatFor('en');
const compact = new Intl.NumberFormat('en', { notation: 'compact' });
const day = new Intl.DateTimeFormat('en', { month: 'short', day: 'numeric', timeZone: 'UTC' });

export const enActivity = {
  activity: {
    lead: 'Every run in this workspace, and what it used.',
    runs: 'Runs',
    usage: 'Usage',
    status: 'Status',
    anyStatus: 'Any status',
    anyAgent: 'Any agent',
    anyOwner: 'Any owner',
    clear: 'Clear filters',
    attention: { pending: 'Waiting for someone', failed: 'Failed in the last 24 hours' },
    seeAll: { pending: 'All that wait', failed: 'All that failed' },
    newest: 'Newest runs',
    noRuns: ['No runs yet', 'Send a message to an agent, and its run appears here.'] as [string, string],
    noMatch: ['No run matches', 'Change or clear the filters.'] as [string, string],
    noneYet: 'None of the newest runs matches. Earlier ones may.',
    reset: 'Memory reset',
    calledBy: (agent: string, parent: string) => `${agent}, for ${parent}`,
    ownedBy: (owner: string) => `owner ${owner}`,
    waitsFor: (names: string[]) => `Needs an answer: ${names.join(', ')}`,
    period: 'Period',
    lastDays: (days: number) => `Last ${days} days`,
    groupBy: 'Group by',
    groups: { day: 'Day', agent: 'Agent', model: 'Model', owner: 'Owner' },
    tokensBy: { day: 'Tokens by day', agent: 'Tokens by agent', model: 'Tokens by model', owner: 'Tokens by owner' },
    counts: { runs: 'Runs', inputTokens: 'Input', cachedInputTokens: 'Cached', outputTokens: 'Output' },
    totals: {
      runs: 'Runs',
      inputTokens: 'Input tokens',
      cachedInputTokens: 'Of those, cached',
      outputTokens: 'Output tokens',
    },
    noOwner: 'No owner',
    noModel: 'No model called',
    noUsage: ['No usage in this period', 'A run counts within two minutes of its end.'] as [string, string],
    lag: 'Days are UTC. Up to two minutes behind.',
    cut: (most: number) =>
      `Only the first ${number(most)} in alphabetical order are shown. Use a filter, or the “subthread usage” command.`,
    allRows: (rows: number) => `Show all ${number(rows)}`,
    short: (value: number) => compact.format(value),
    day: (date: string) => day.format(new Date(date)),
    point: (name: string, used: { runs: number; inputTokens: number; outputTokens: number }) =>
      `${name}: ${count(used.runs, 'run', 'runs')}, ${number(used.inputTokens)} tokens in, ${number(used.outputTokens)} out`,
  },
};
