import { createInterface, type Interface } from 'node:readline';
import { StartError } from '../local/start-error.ts';
import { hasTerminal } from './ask.ts';
import { connect } from './connect.ts';
import { Interrupted } from './exit.ts';
import { readFiles, readText } from './files.ts';
import { readArguments, required } from './flags.ts';
import { readOutputSchema } from './output-schema.ts';
import { readSecrets } from './secrets.ts';
import { createShow, RUN_FLAGS, RUN_USAGE } from './show-run.ts';

export const usage = `Usage: subthread chat AGENT [PROMPT] [options]

Sends PROMPT to a hosted orchestrator and prints its answer; "-" sends all of standard input.
With no PROMPT, each line of input is a message. Ctrl-C cancels the answer under way; Ctrl-D leaves.
On a terminal it asks about each call that waits. Without one it says what waits, and exits with 4.

${RUN_USAGE}`;

async function converse(say: (prompt: string, lines: Interface) => Promise<boolean>): Promise<void> {
  const terminal = hasTerminal();
  const lines = createInterface({ input: process.stdin, output: process.stderr, terminal, prompt: '> ' });
  let [open, answering] = [true, false];
  lines.on('close', () => {
    open = false;
  });
  // On a terminal, readline takes Ctrl-C as a key, and no signal is sent.
  lines.on('SIGINT', () => (answering ? process.emit('SIGINT') : lines.close()));

  if (terminal) lines.prompt();
  for await (const line of lines) {
    answering = true;
    try {
      if (line.trim() && !(await say(line, lines))) {
        // They would only queue up behind the paused run.
        if (!terminal) console.error('subthread: Any later lines of the input were not sent.');
        lines.close();
        return void process.stdin.destroy();
      }
    } catch (error) {
      if (!(terminal && error instanceof Interrupted)) throw error;
      console.error('· cancelled');
    }
    answering = false;
    if (terminal && open) lines.prompt();
  }
  if (terminal) console.error();
}

export async function run(args: string[]): Promise<void> {
  const { flags, words } = readArguments(args, RUN_FLAGS);
  const agent = required(words[0], 'AGENT');
  const client = connect(flags);
  const secrets = await readSecrets(flags.secret, process.env);
  const unsent = await readFiles(flags.file);
  // A wrong URL, key or agent shows before anything is typed. An owner key can neither read an agent nor name a thread.
  const { agents } = await client.me();
  if (!agents) await client.agents.get(agent);
  else if (!agents.includes(agent))
    throw new StartError(`This owner key is not for "${agent}"; use one of its agents.`);
  const outputSchema = await readOutputSchema(flags['output-schema']);
  const created = agents && flags.thread === undefined ? await client.threads.create() : undefined;
  const show = await createShow(client, flags, created?.id);
  const say = (prompt: string, lines?: Interface): Promise<boolean> =>
    show(
      (thread, options) =>
        client.sendMessage(
          { thread, owner: flags.owner, agent, prompt, files: unsent.splice(0), outputSchema, secrets },
          options,
        ),
      lines,
    );

  if (words.length === 1) return converse(say);
  const said = words.slice(1).join(' ');
  await say(said === '-' ? await readText('-') : said);
}
