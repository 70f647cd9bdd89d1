import type { SubthreadClient } from '../../shared/client/index.ts';
import { StartError } from '../local/start-error.ts';
import { CONNECTION_FLAGS, CONNECTION_USAGE, connect } from './connect.ts';
import { readArguments, required } from './flags.ts';

export const usage = `Usage: subthread rewind THREAD (RUN | --last) [options]

Undoes a top-level run and all later ones, in every session of the thread. What tools did is not undone.

  --last            Undo the newest top-level run that is not undone yet
  --idempotency-key <key>
                    Repeating the command undoes nothing more
${CONNECTION_USAGE}`;

const FLAGS = {
  ...CONNECTION_FLAGS,
  last: { type: 'boolean', default: false },
  'idempotency-key': { type: 'string' },
} as const;

async function lastRun(client: SubthreadClient, thread: string): Promise<string> {
  for await (const { id, parentRun, rewound } of client.runs.list(thread, { order: 'desc' })) {
    if (!parentRun && !rewound) return id;
  }
  throw new StartError(`The thread "${thread}" has no run left to undo.`);
}

export async function run(args: string[]): Promise<void> {
  const { flags, words } = readArguments(args, FLAGS, 2);
  const [id, named] = [required(words[0], 'THREAD'), words[1]];
  if (flags.last === (named !== undefined)) throw new StartError('Name the first run to undo, or pass --last.');
  const client = connect(flags);
  const before = named ?? (await lastRun(client, id));
  const thread = await client.threads.rewind(id, { before }, { idempotencyKey: flags['idempotency-key'] });
  console.log(flags.json ? JSON.stringify(thread) : `${thread.id} is as it was before the run ${before}.`);
}
