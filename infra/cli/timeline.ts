import type { Session, TimelineEntry, Usage } from '../../shared/client/index.ts';
import { StartError } from '../local/start-error.ts';
import { CONNECTION_FLAGS, CONNECTION_USAGE, connect } from './connect.ts';
import { readArguments, required } from './flags.ts';
import { describeInput, describeReceipt, printable } from './text.ts';

export const usage = `Usage: subthread timeline THREAD [ATTACHMENT | AGENT | SESSION] [options]

Prints every entry of a thread's sessions, or of those that the second argument names.

${CONNECTION_USAGE}`;

const LABEL_WIDTH = 10;

function describeUsage({ inputTokens, outputTokens }: Usage): string {
  return `${inputTokens} tokens in, ${outputTokens} out`;
}

/** Labels and texts. A row without text is not shown, nor a warning at a run's end that has been `shown` in its place. */
function rowsOf(entry: TimelineEntry, shown: Set<string>): [string, string | null | undefined][] {
  switch (entry.type) {
    case 'started':
      return [
        [
          'started',
          `${entry.at}, run ${entry.run}${entry.rewound ? ' (undone)' : ''}, ${describeReceipt(entry.receipt)}`,
        ],
        ['prompt', entry.prompt],
        ['files', entry.files.map(({ name }) => name).join(', ')],
      ];
    case 'step':
      return [
        ['reasoning', entry.reasoning],
        ['reply', entry.text],
        ...entry.toolCalls.map(({ name, input, waitsFor }): [string, string] => [
          waitsFor ? 'asks' : 'call',
          `${name}: ${describeInput(input)}`,
        ]),
        ['warning', entry.warnings.join('\n')],
      ];
    case 'tool_result':
      return [[entry.isError ? 'error' : 'result', `${entry.name}: ${entry.output}`]];
    case 'answered': {
      const { answer, name, keyId, answeredAt, reason } = entry;
      const label = answer === 'result' ? 'answered' : answer;
      return [[label, `${name}, by the key ${keyId} at ${answeredAt}${reason ? `: ${reason}` : ''}`]];
    }
    case 'deliverable':
      return [['file', `${entry.name}, version ${entry.version}, ${entry.mediaType}, ${entry.size} bytes`]];
    case 'compacted':
      return [
        ['compacted', entry.detail],
        ['summary', entry.summary],
      ];
    case 'discarded':
      return [['discarded', `${entry.detail} (${entry.model}, ${describeUsage(entry.usage)})`]];
    case 'withheld':
      return [['withheld', entry.detail]];
    case 'reset':
      return [['reset', `${entry.at}${entry.rewound ? ' (undone)' : ''}`]];
    case 'ended': {
      const { status, stopReason, warnings = [] } = entry;
      const how = status === 'incomplete' ? `${status} (${stopReason})` : status;
      return [
        ['warning', warnings.filter((warning) => !shown.has(warning)).join('\n')],
        ['error', entry.error?.detail],
        ['ended', `${how}, ${describeUsage(entry.usage)}`],
      ];
    }
    default:
      return [];
  }
}

function format(entry: TimelineEntry, shown: Set<string>): string {
  const indented = (text: string): string =>
    printable(text.trimEnd()).replace(/\n(?=.)/g, `\n  ${' '.repeat(LABEL_WIDTH)}`);
  const rows = rowsOf(entry, shown).map(([label, text]) =>
    text ? `  ${label.padEnd(LABEL_WIDTH)}${indented(text)}\n` : '',
  );
  return rows.join('') + (entry.type === 'ended' ? '\n' : '');
}

function heading({ id, mode, parent, attachment, agent }: Session): string {
  return `${attachment ? `${parent}/${attachment} → ${agent}` : agent} (${mode} session ${id})`;
}

export async function run(args: string[]): Promise<void> {
  const { flags, words } = readArguments(args, CONNECTION_FLAGS, 2);
  const [thread, wanted] = [required(words[0], 'THREAD'), words[1]];
  const client = connect(flags);
  const all = await client.sessions.list(thread, { limit: 100 }).all();
  const sessions = all.filter(({ id, attachment, agent }) => !wanted || [id, attachment, agent].includes(wanted));
  if (wanted && sessions.length === 0) {
    const names = [...new Set(all.map(({ attachment, agent }) => attachment ?? agent))].join(', ');
    throw new StartError(`The thread has no session of "${wanted}"${names && `; it has ${names}`}.`);
  }

  const gathered = [];
  for (const session of sessions) {
    const entries = client.sessions.timeline(thread, session.id, { limit: 100 });
    if (flags.json) {
      gathered.push({ ...session, entries: await entries.all() });
      continue;
    }
    console.log(heading(session));
    const shown = new Set<string>();
    for await (const entry of entries) {
      process.stdout.write(format(entry, shown));
      if (entry.type === 'step') for (const warning of entry.warnings) shown.add(warning);
      if (entry.type === 'withheld') shown.add(entry.detail);
      if (entry.type === 'ended') shown.clear();
    }
  }
  if (flags.json) console.log(JSON.stringify({ thread, sessions: gathered }));
  else if (sessions.length === 0) console.error('The thread has no sessions yet.');
}
