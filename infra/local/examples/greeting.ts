import type { Run, SubthreadClient } from '../../../shared/client/index.ts';
import { OFFLINE_MODEL } from '../../../shared/contract/agents.ts';

const [THREAD, PARENT, CHILD] = ['hello', 'hello', 'listener'];
const PROMPTS = ['The code word is plum.', 'What is the code word?'];
const MODES = ['shared', 'isolated'];
const COLUMN = 46;

function cell({ output, session }: Run): string[] {
  const said = (output ?? '').replace('] ', ']\n').split(/\n+/);
  const receipt = `receipt: turn ${session.turn}, ${session.reason}, turnsSent ${session.turnsSent}`;
  return [receipt, ...said.filter((line) => !line.startsWith('This turn'))];
}

function sideBySide([left = [], right = []]: string[][]): string[] {
  const rows = Array.from({ length: Math.max(left.length, right.length) }, (_, row) => [
    left[row] ?? '',
    right[row] ?? '',
  ]);
  return rows.map(([a = '', b]) => `    ${a.padEnd(COLUMN)}${b}`.trimEnd());
}

/** Sends the same two prompts in both modes, and lays out what came back. It spends no provider's tokens. */
export async function greeting(client: SubthreadClient): Promise<string> {
  const lines = [
    'The same two delegations, to the same sub-agent:',
    '',
    ...sideBySide(MODES.map((mode) => [mode.toUpperCase()])),
  ];
  await client.agents.patch(CHILD, { model: OFFLINE_MODEL });
  for (const prompt of PROMPTS) {
    const runs = await Promise.all(
      MODES.map((attachment) => client.delegate({ thread: THREAD, parent: PARENT, attachment, prompt })),
    );
    lines.push(`  > ${prompt}`, ...sideBySide(runs.map(cell)), '');
  }
  await client.agents.patch(CHILD, { model: null });
  return lines.join('\n');
}

/**
 * A command to try; undefined if its example is gone. On the offline model it carries on the greeting's shared session.
 * An LLM gets a thread of its own, because it would imitate the replies there, down to the label "not an LLM".
 */
export async function curlLine(client: SubthreadClient, key: string): Promise<string | undefined> {
  const attachment = await client.attachments.get(PARENT, 'shared').catch(() => undefined);
  const { defaultModel } = await client.providers();
  const [thread, prompt] =
    defaultModel === OFFLINE_MODEL
      ? [THREAD, 'What did I tell you first?']
      : ['first-try', 'The code word is plum. Say it back to me.'];
  const body = JSON.stringify({ parent: PARENT, attachment: 'shared', prompt });
  const quote = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;
  const url = `${client.url}/v1/threads/${thread}/delegations?wait=20`;
  return attachment && `curl ${quote(url)} -H ${quote(`Authorization: Bearer ${key}`)} -d ${quote(body)}`;
}
