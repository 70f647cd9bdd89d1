import type { AnswerInput, Run, SubthreadClient } from '../../shared/client/index.ts';
import { StartError } from '../local/start-error.ts';
import { CONNECTION_FLAGS, CONNECTION_USAGE, connect } from './connect.ts';
import { readText } from './files.ts';
import { readArguments, required } from './flags.ts';
import { readSecrets } from './secrets.ts';
import { createShow, RUN_FLAGS } from './show-run.ts';

export const usage = `Usage: subthread answer THREAD RUN CALL --approve | --deny | --output <text> [options]
       subthread answer THREAD [options]

Answers a call that waits, then follows the top-level run and prints its output. Ctrl-C cancels nothing.
With THREAD alone, it asks about each call that waits there; without a terminal, it lists them.

  --approve, --deny Decide a call that needs an approval
  --reason <text>   Why; the model reads the reason for a denial
  --output <text>   The result of a client tool; "-" reads standard input
  --error           That result is a failure
  --secret <name>   Send a fresh secret with the answer, as "delegate" does; may be repeated
  --out <folder>    Save the deliverables there, over files of the same name
  -q, --quiet       Show no progress
${CONNECTION_USAGE}`;

const FLAGS = {
  ...CONNECTION_FLAGS,
  approve: { type: 'boolean' },
  deny: { type: 'boolean' },
  reason: { type: 'string' },
  output: { type: 'string' },
  error: { type: 'boolean' },
  secret: RUN_FLAGS.secret,
  out: RUN_FLAGS.out,
  quiet: RUN_FLAGS.quiet,
} as const;

interface AnswerFlags {
  approve?: boolean;
  deny?: boolean;
  reason?: string;
  output?: string;
  error?: boolean;
  secret?: string[];
}

async function answerOf({ approve, deny, reason, output, error, secret }: AnswerFlags): Promise<AnswerInput> {
  if ([approve, deny, output].filter((given) => given !== undefined).length !== 1) {
    throw new StartError('Give exactly one of --approve, --deny and --output.');
  }
  if (output === undefined ? error : reason !== undefined) {
    throw new StartError('--reason goes with --approve or --deny, and --error with --output.');
  }
  const secrets = await readSecrets(secret, process.env);
  if (output === undefined) return { approve: Boolean(approve), reason, secrets };
  return { output: output === '-' ? await readText('-') : output, isError: error, secrets };
}

async function topOf(client: SubthreadClient, run: Run): Promise<Run> {
  return run.parentRun ? topOf(client, await client.runs.get(run.thread, run.parentRun)) : run;
}

async function pausedRuns(client: SubthreadClient, thread: string): Promise<Run[]> {
  const waiting = await client.runs.list(thread, { status: 'waiting', limit: 100 }).all();
  return waiting.filter((one) => !one.parentRun && one.pending.length > 0);
}

export async function run(args: string[]): Promise<void> {
  const { flags, words } = readArguments(args, FLAGS, 3);
  const thread = required(words[0], 'THREAD');
  const client = connect(flags);
  const show = await createShow(client, { ...flags, thread });
  const follow = ({ id }: Run): Promise<boolean> => show((_, options) => client.runs.wait(thread, id, options));

  const { approve, deny, reason, output, error, secret } = flags;
  if ([words[1], approve, deny, reason, output, error, secret].some((given) => given !== undefined)) {
    const call = { run: required(words[1], 'RUN'), callId: required(words[2], 'CALL') };
    await follow(await topOf(client, await client.runs.answer(thread, call, await answerOf(flags))));
    return;
  }
  const paused = await pausedRuns(client, thread);
  if (paused.length === 0 && !flags.json) console.error('No call waits in this thread.');
  for (const one of paused) await follow(one);
}
