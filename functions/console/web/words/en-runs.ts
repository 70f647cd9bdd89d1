import type { Usage } from '../../../../shared/client/index.ts';
import { formatFor } from './format.ts';

const { count, number } = formatFor('en');

function usage({ inputTokens, cachedInputTokens, outputTokens }: Usage): string {
  return `${number(inputTokens)} in (${number(cachedInputTokens)} cached), ${number(outputTokens)} out`;
}

/** The words of conversations and their runs. */
export const enRuns = {
  chat: {
    allLead: 'Every conversation of this workspace, from the console or the API.',
    create: 'New conversation',
    none: 'No conversations yet.',
    pick: 'Choose a conversation',
    pickText: 'To start one, open an agent and choose Chat.',
    empty: 'Nothing here yet',
    emptyText: 'Messages and delegations show here as they come.',
    welcome: (name: string) => `Chat with ${name}`,
    afresh: 'In a new conversation, every sub agent starts afresh.',
    alone: 'It remembers nothing from other conversations.',
    willRemember: 'Will remember its calls in this conversation',
    willForget: 'Will start fresh on every call',
    team: 'What each sub agent remembers',
    freshEachCall: 'fresh on every call',
    remembers: (turns: number): string =>
      turns > 0 ? `remembers ${count(turns, 'turn', 'turns')}` : 'remembers nothing yet',
    message: 'Message',
    messageTo: (name: string) => `Write to ${name}…`,
    send: 'Send',
    sendTo: 'Send to',
    directly: 'Straight to a sub agent',
    addFiles: 'Add files',
    tooLarge: (most: string) => `A file can have up to ${most}. Remove any that is larger.`,
    keysHint: 'Enter sends. Shift+Enter starts a new line.',
    offlineTeam: 'To delegate, choose a sub agent in “Send to”.',
    reset: (name: string) => `Session reset: ${name}`,
    rename: 'Rename conversation',
    title: 'Title',
    threadId: (id: string) => `Thread id in the API: ${id}`,
    export: 'Export conversation',
    delete: 'Delete conversation',
    deleted: 'Conversation deleted.',
    deleteText: 'Its messages, its sub agents’ sessions and their deliverables are erased. This cannot be undone.',
  },
  status: {
    queued: 'Queued',
    running: 'Working',
    waiting: 'Waiting for sub agents',
    completed: 'Completed',
    incomplete: 'Cut short',
    failed: 'Failed',
    cancelled: 'Cancelled',
  },
  receipt: {
    continued: (turns: number) => `Continued: remembers ${count(turns, 'earlier turn', 'earlier turns')}`,
    summarized: (turns: number) => `${number(turns)} of them as a summary`,
    omitted: (turns: number) => `${number(turns)} more left out`,
    fresh: {
      first_call: 'Fresh: first call in this conversation',
      switched_on: 'Fresh: first call since the switch was turned on',
      isolated: 'Fresh: the switch is off',
      reset: 'Fresh: the session was reset',
      other: 'Fresh',
    },
  },
  runs: {
    details: 'Details',
    timeline: 'Timeline',
    cancel: 'Cancel run',
    reasoning: 'Reasoning',
    input: 'Input',
    result: 'Result',
    failed: 'The run failed.',
    warnings: (warnings: number) => count(warnings, 'warning', 'warnings'),
    discarded: 'A reply of the model was not kept.',
    withheld: 'Content that the provider refused is no longer sent to the model.',
    cutShort: (limit: string) => `Cut short by a limit: ${limit}.`,
    tokens: (tokens: number) => count(tokens, 'token', 'tokens'),
    usage: (own: Usage) => `Its own: ${usage(own)}`,
    treeUsage: (all: Usage) => `With its sub agents: ${usage(all)}`,
    compacted: {
      summarized: (turns: number) => `${count(turns, 'older turn', 'older turns')} summarised`,
      omitted: (turns: number) => `${count(turns, 'older turn', 'older turns')} left out`,
      shortened: (): string => 'Older steps shortened',
    },
  },
  panel: {
    label: 'Sub agent session',
    turn: (turn: number) => `Turn ${number(turn)}`,
    none: 'Not started yet',
    noneText: 'The timeline begins when the first call starts.',
    queued: (calls: number) => `${count(calls, 'call', 'calls')} in the queue`,
    reset: 'Reset session',
    resetTitle: (name: string) => `Reset ${name}?`,
    resetText:
      'The sub agent forgets this conversation, once the calls already sent have finished. The timeline stays readable.',
    wasReset: 'Reset: all above is forgotten',
  },
  context: {
    title: 'What the model saw',
    lead: 'The history sent at this run’s first step. The agent’s instructions and tools went with it.',
    formatted: 'Formatted',
    roles: { user: 'Prompt', assistant: 'Agent', tool: 'Tool result' },
  },
  files: {
    version: 'Version',
    numbered: (version: number) => `Version ${version}`,
    compare: 'Compare with',
    nothing: 'Nothing',
    download: 'Download',
    none: 'No preview',
    noneText: 'Download this file to open it.',
    same: 'The two versions are the same.',
    tooDifferent: 'These versions differ too much to compare here. Download both.',
  },
};
