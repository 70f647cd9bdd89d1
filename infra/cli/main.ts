#!/usr/bin/env node
import manifest from '../../package.json' with { type: 'json' };
import { SubthreadError } from '../../shared/client/error.ts';
import { SettingsError } from '../../shared/runtime/settings.ts';
import { StartError } from '../local/start-error.ts';
import { EXIT, Interrupted, isUnavailable } from './exit.ts';
import { printable } from './text.ts';

interface Command {
  summary: string;
  /** Lazy, so that a command loads only what it uses. */
  load(): Promise<{ usage: string; run(args: string[]): Promise<void> }>;
}

const COMMANDS: Record<string, Command> = {
  dev: { summary: 'Run the whole service on this machine', load: () => import('./dev.ts') },
  demo: { summary: 'Play the four examples and print their timelines', load: () => import('./demo.ts') },
  apply: { summary: 'Create or update agents and attachments from a file', load: () => import('./apply/index.ts') },
  export: { summary: 'Print agents and attachments as such a file', load: () => import('./export/index.ts') },
  versions: { summary: "List an agent's versions, or restore one", load: () => import('./versions.ts') },
  delegate: { summary: 'Hand a prompt to a sub-agent', load: () => import('./delegate.ts') },
  chat: { summary: 'Talk to a hosted orchestrator', load: () => import('./chat.ts') },
  answer: { summary: 'Approve, deny or answer a call that waits', load: () => import('./answer.ts') },
  timeline: { summary: "Show a thread's sessions, entry by entry", load: () => import('./timeline.ts') },
  runs: { summary: "List the workspace's runs, such as those that failed or wait", load: () => import('./runs.ts') },
  usage: { summary: 'Add up tokens by day, owner, agent and model', load: () => import('./usage.ts') },
  keys: { summary: 'List, create and revoke API keys', load: () => import('./keys.ts') },
  owners: { summary: "List an end user's threads, or erase that user", load: () => import('./owners.ts') },
  rewind: { summary: 'Undo a run and all later ones, in every session', load: () => import('./rewind.ts') },
  fork: { summary: 'Copy a thread, as it is or as it was', load: () => import('./fork.ts') },
  webhooks: { summary: 'Manage webhooks and their failed deliveries', load: () => import('./webhooks.ts') },
  reseal: { summary: 'Encrypt stored headers under a new header key', load: () => import('./reseal.ts') },
  verify: { summary: 'Smoke-test a deployment', load: () => import('./verify/index.ts') },
};

const USAGE = `Usage: subthread <command> [options]

${Object.entries(COMMANDS)
  .map(([name, { summary }]) => `  ${name.padEnd(10)}${summary}`)
  .join('\n')}

"subthread <command> --help" lists a command's options; "subthread --version" prints the version.`;

const isHelp = (arg: string): boolean => arg === '--help' || arg === '-h';

const words = process.argv.slice(2);
const [name = '--help', ...args] = words[0] === 'help' ? [...words.slice(1), '--help'] : words;
const flags = args.includes('--') ? args.slice(0, args.indexOf('--')) : args;

async function main(): Promise<void> {
  if (isHelp(name)) return console.log(USAGE);
  if (name === '--version') return console.log(manifest.version);
  const command = Object.hasOwn(COMMANDS, name) ? COMMANDS[name] : undefined;
  if (name.startsWith('-')) throw new StartError(`The command comes first, as in "subthread verify ${name} …".`);
  if (!command) throw new StartError(`"${name}" is no command; use one of ${Object.keys(COMMANDS).join(', ')}.`);
  if (!('rawJSON' in (JSON as object))) await import('./node-20.ts');
  const { usage, run } = await command.load();
  if (flags.some(isHelp)) console.log(usage);
  else await run(args);
}

function explain(error: unknown): { exit: number; code: string; detail: string } | undefined {
  if (error instanceof Interrupted) return { exit: EXIT.interrupted, code: 'interrupted', detail: error.message };
  if (error instanceof StartError || error instanceof SettingsError) {
    return { exit: EXIT.refused, code: 'invalid_input', detail: error.message };
  }
  if (!(error instanceof SubthreadError)) return undefined;
  return { exit: isUnavailable(error) ? EXIT.unavailable : EXIT.refused, code: error.code, detail: error.detail };
}

// A reader that has had enough, such as `head`, is no fault.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
  process.exit();
});

main().catch((error) => {
  const { exit = 1, ...problem } = explain(error) ?? {};
  // Anything unexplained is a fault of ours, and its stack trace belongs in the report.
  if (!('detail' in problem)) console.error(error);
  else if (flags.includes('--json')) console.log(JSON.stringify({ error: problem }));
  else console.error(printable(String(problem.detail)).replace(/^/gm, 'subthread: '));
  process.stdout.write('', () => process.exit(exit));
});
