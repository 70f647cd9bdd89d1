/** Calls that wait, as the command shows them and asks about them. */
import { createInterface, type Interface } from 'node:readline';
import type { AnswerInput, PendingCall, Run } from '../../shared/client/index.ts';
import { callsHolding, visibleJson } from '../../shared/contract/waiting-note.ts';
import { oneLine } from './text.ts';

const NOT_SHOWN = 'Its input is too large to show, or hidden from this key. Read it in the timeline before you answer.';

export function hasTerminal(): boolean {
  return Boolean(process.stdin.isTTY && process.stderr.isTTY);
}

/** The input is never shortened: it is what a person approves. */
function describeCall({ name, kind, input, expiresAt }: PendingCall): string {
  const need = kind === 'approval' ? 'an approval' : 'an answer';
  const shown = input === null ? NOT_SHOWN : visibleJson(input, 2);
  return `? ${oneLine(name)} needs ${need} by ${expiresAt}\n${shown.replace(/^/gm, '  ')}`;
}

function quoted(word: string): string {
  return /^[\w.:@-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** Each call that holds the run up, with the command that answers it. */
export function describeWaiting(run: Run): string {
  const calls = callsHolding(run).map((call) => {
    const flag = call.kind === 'approval' ? '--approve' : '--output TEXT';
    const command = `subthread answer ${flag} -- ${quoted(run.thread)} ${call.run} ${call.callId}`;
    return `${describeCall(call)}\n  ${command}${call.kind === 'approval' ? '   # or --deny' : ''}`;
  });
  const where = run.blockedBy ? 'waits behind an earlier run that is paused' : 'is paused';
  return [`subthread: The run ${run.id} ${where}, and goes on once this is answered:`, ...calls].join('\n');
}

/** Undefined if the input ends, or the answer is no longer needed. */
function question(lines: Interface, prompt: string, signal: AbortSignal): Promise<string | undefined> {
  return new Promise((resolve) => {
    const settle = (line?: string): void => {
      lines.off('close', settle);
      resolve(line);
    };
    if (signal.aborted || process.stdin.readableEnded || Object(lines).closed) return settle();
    lines.once('close', settle);
    signal.addEventListener('abort', () => settle(), { once: true });
    lines.question(prompt, { signal }, settle);
  });
}

async function readAnswer(lines: Interface, call: PendingCall, signal: AbortSignal): Promise<AnswerInput | undefined> {
  for (;;) {
    const line = await question(lines, call.kind === 'approval' ? 'Approve? y, or n [reason]: ' : 'Answer: ', signal);
    if (line === undefined) return undefined;
    if (call.kind !== 'approval') {
      if (line.trim()) return { output: line };
      continue;
    }
    // Only a bare yes approves: "yes, but only half" must not.
    if (/^y(es)?$/i.test(line.trim())) return { approve: true };
    const denial = /^no?(?:[\s,]+(.{1,4096}))?$/i.exec(line.trim());
    if (denial) return { approve: false, reason: denial[1] };
  }
}

/** Asks about one call on the terminal. A chat passes its own `lines`, since two readers would share the keys. */
export async function askOnTerminal(
  call: PendingCall,
  signal: AbortSignal,
  lines?: Interface,
): Promise<AnswerInput | undefined> {
  console.error(describeCall(call));
  const reader = lines ?? createInterface({ input: process.stdin, output: process.stderr });
  // On a terminal, readline takes Ctrl-C as a key, and no signal is sent.
  if (!lines) reader.on('SIGINT', () => process.emit('SIGINT'));
  try {
    const answer = await readAnswer(reader, call, signal);
    if (!answer) console.error(signal.aborted ? '· no longer needed' : '');
    return answer;
  } finally {
    if (!lines) reader.close();
  }
}
