import { StartError } from '../local/start-error.ts';
import { connect } from './connect.ts';
import { readFiles, readText } from './files.ts';
import { readArguments, required } from './flags.ts';
import { readOutputSchema } from './output-schema.ts';
import { readSecrets } from './secrets.ts';
import { createShow, RUN_FLAGS, RUN_USAGE } from './show-run.ts';

export const usage = `Usage: subthread delegate PARENT ATTACHMENT [PROMPT] [options]

Hands a prompt to a sub-agent and prints its output. With no PROMPT, or "-", it reads standard input.
Progress goes to standard error. Ctrl-C cancels the run.
On a terminal it asks about each call that waits. Without one it says what waits, and exits with 4.

  --idempotency-key <key>
                    With --thread: repeating the command finds the same run
${RUN_USAGE}`;

export async function run(args: string[]): Promise<void> {
  const { flags, words } = readArguments(args, { ...RUN_FLAGS, 'idempotency-key': { type: 'string' } });
  const parent = required(words[0], 'PARENT');
  const attachment = required(words[1], 'ATTACHMENT');
  const said = words.length > 2 || process.stdin.isTTY ? required(words.slice(2).join(' '), 'PROMPT') : '-';
  const idempotencyKey = flags['idempotency-key'];
  if (idempotencyKey !== undefined && flags.thread === undefined) {
    throw new StartError('--idempotency-key holds within one thread; name it with --thread.');
  }

  const client = connect(flags);
  const secrets = await readSecrets(flags.secret, process.env);
  const prompt = said === '-' ? await readText('-') : said;
  const files = await readFiles(flags.file);
  const outputSchema = await readOutputSchema(flags['output-schema']);
  const show = await createShow(client, flags);
  await show((thread, options) =>
    client.delegate(
      { thread, owner: flags.owner, parent, attachment, prompt, files, outputSchema, secrets },
      { ...options, idempotencyKey },
    ),
  );
}
