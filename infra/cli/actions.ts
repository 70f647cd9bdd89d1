import type { ParseArgsOptionsConfig } from 'node:util';
import type { SubthreadClient } from '../../shared/client/index.ts';
import { StartError } from '../local/start-error.ts';
import { CONNECTION_FLAGS, connect } from './connect.ts';
import { type Flags, readArguments, required } from './flags.ts';
import { printable } from './text.ts';

interface Given<Options extends ParseArgsOptionsConfig> {
  client: SubthreadClient;
  id: string;
  /** The word after the id. */
  other?: string;
  flags: Flags<Options>;
}

/** One of the things that a command can do, such as `put` in "subthread webhooks put". */
export interface Action<Options extends ParseArgsOptionsConfig> {
  /** How many words may follow its name. The first is an id, and is required. */
  words: number;
  /** The command's own flags that go with it. */
  flags?: (keyof Options)[];
  act(given: Given<Options>): Promise<{ json: unknown; lines: string[] }>;
}

/** Performs the action that the first word names, or else `list`, and prints its result. */
export async function runAction<Options extends ParseArgsOptionsConfig>(
  args: string[],
  own: Options,
  actions: Record<string, Action<Options>>,
): Promise<void> {
  const options = { ...own, ...CONNECTION_FLAGS } as typeof CONNECTION_FLAGS;
  const [name = 'list'] = readArguments(args, options).words;
  const action = Object.hasOwn(actions, name) ? actions[name] : undefined;
  if (!action) throw new StartError(`"${name}" is no action; use one of ${Object.keys(actions).join(', ')}.`);
  const { flags, words } = readArguments(args, options, 1 + action.words);
  const stray = Object.keys(own).find((flag) => flag in flags && !action.flags?.includes(flag));
  if (stray) throw new StartError(`--${stray} does not go with "${name}"; --help lists the options.`);

  const id = action.words > 0 ? required(words[1], 'ID') : '';
  const given = { client: connect(flags), id, other: words[2], flags: flags as unknown as Flags<Options> };
  const { json, lines } = await action.act(given);
  console.log(flags.json ? JSON.stringify(json) : printable(lines.join('\n')));
}
