import { CONNECTION_FLAGS, CONNECTION_USAGE, connect } from './connect.ts';
import { readArguments, required } from './flags.ts';

export const usage = `Usage: subthread fork THREAD [NEW-THREAD] [options]

Copies a thread with all its sessions, and prints the copy's id. Without NEW-THREAD, that is a random one.

  --before <run>    Leave out this top-level run and all later ones
  --idempotency-key <key>
                    Repeating the command finds the same copy
${CONNECTION_USAGE}`;

const FLAGS = { ...CONNECTION_FLAGS, before: { type: 'string' }, 'idempotency-key': { type: 'string' } } as const;

export async function run(args: string[]): Promise<void> {
  const { flags, words } = readArguments(args, FLAGS, 2);
  const source = required(words[0], 'THREAD');
  const input = { before: flags.before, thread: words[1] };
  const fork = await connect(flags).threads.fork(source, input, { idempotencyKey: flags['idempotency-key'] });
  console.log(flags.json ? JSON.stringify(fork) : fork.id);
  if (fork.copying && !flags.json) console.error('It is still being copied. Runs that you send it wait for that.');
}
