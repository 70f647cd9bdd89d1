import { enAccess } from './en-access.ts';
import { enActivity } from './en-activity.ts';
import { enAgents } from './en-agents.ts';
import { enProblems } from './en-problems.ts';
import { enRuns } from './en-runs.ts';
import { formatFor } from './format.ts';

const format = formatFor('en');
const { count } = format;

export const en = {
  format,
  ...enAccess,
  ...enActivity,
  ...enAgents,
  ...enRuns,
  ...enProblems,
  common: {
    cancel: 'Cancel',
    close: 'Close',
    save: 'Save',
    remove: 'Remove',
    copy: 'Copy',
    copied: 'Copied',
    hide: 'Hide',
    open: 'Open',
    done: 'Done.',
    loading: 'Loading…',
    retry: 'Try again',
    failed: 'This could not be loaded',
    earlier: 'Show earlier',
    showMore: (left: number) => `Show more (${count(left, 'character', 'characters')} left)`,
    editNamed: (name: string) => `Edit ${name}`,
    removeNamed: (name: string) => `Remove ${name}`,
    derivedId: (id: string) => `Id: ${id}`,
  },
  shell: {
    menu: 'Menu',
    skip: 'Skip to content',
    agents: 'Agents',
    threads: 'Conversations',
    activity: 'Activity',
    keys: 'API keys',
    webhooks: 'Webhooks',
    workspace: 'Workspace',
    language: 'Language',
    theme: 'Theme',
    system: 'Match the device',
    light: 'Light',
    dark: 'Dark',
  },
  tabs: {
    instruction: 'Agent Instruction',
    'sub-agents': 'Sub agents',
    tools: 'Tools',
    limits: 'Limits',
    versions: 'History',
    chat: 'Chat',
  },
};
