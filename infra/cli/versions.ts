import type { AgentVersion } from '../../shared/client/index.ts';
import { VersionNumber } from '../../shared/contract/agent-versions.ts';
import { StartError } from '../local/start-error.ts';
import { CONNECTION_FLAGS, CONNECTION_USAGE, connect } from './connect.ts';
import { readArguments, required } from './flags.ts';
import { printable } from './text.ts';

export const usage = `Usage: subthread versions AGENT [VERSION] [options]

Lists an agent's versions, newest first, or prints one.

  --restore                Save VERSION as the next version
  --drop-missing-headers   With --restore: go without the headers that the agent no longer has
${CONNECTION_USAGE}`;

const off = { type: 'boolean', default: false } as const;
const FLAGS = { ...CONNECTION_FLAGS, restore: off, 'drop-missing-headers': off } as const;

function describe({ version, createdAt, keyId, changed, restoredFrom }: AgentVersion): string {
  const what = [restoredFrom && `restored ${restoredFrom}`, changed.join(', ')].filter(Boolean).join(': ');
  return `${String(version).padStart(3)}  ${createdAt}  ${keyId ?? 'unknown key'}  ${what}`.trimEnd();
}

export async function run(args: string[]): Promise<void> {
  const { flags, words } = readArguments(args, FLAGS, 2);
  const agent = required(words[0], 'AGENT');
  const number = flags.restore ? required(words[1], 'VERSION') : words[1];
  const dropMissingHeaders = flags['drop-missing-headers'];
  if (dropMissingHeaders && !flags.restore) throw new StartError('--drop-missing-headers goes with --restore.');
  if (number !== undefined && !VersionNumber.safeParse(number).success) {
    throw new StartError(`"${number}" is no version; use its number, such as 3.`);
  }
  const { agents } = connect(flags);
  const print = (json: unknown, text: string): void => console.log(flags.json ? JSON.stringify(json) : printable(text));

  if (number === undefined) {
    const versions = await agents.versions(agent).all();
    print(versions, versions.map(describe).join('\n'));
  } else if (flags.restore) {
    const restored = await agents.restore(agent, Number(number), { dropMissingHeaders });
    print(restored, `${agent} is as it was in version ${number}, and is now at version ${restored.version}.`);
  } else {
    const version = await agents.version(agent, Number(number));
    print(version, `${describe(version)}\n${JSON.stringify(version.agent, null, 2)}`);
  }
}
