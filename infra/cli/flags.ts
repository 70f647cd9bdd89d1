import { type ParseArgsOptionsConfig, parseArgs } from 'node:util';
import { StartError } from '../local/start-error.ts';

export type Flags<Options extends ParseArgsOptionsConfig> = ReturnType<
  typeof parseArgs<{ args: string[]; options: Options }>
>['values'];

/** A command's flags and up to `most` other words. An unknown or incomplete flag is refused in one line. */
export function readArguments<const Options extends ParseArgsOptionsConfig>(
  args: string[],
  options: Options,
  most = Number.POSITIVE_INFINITY,
): { flags: Flags<Options>; words: string[] } {
  try {
    const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
    if (positionals.length > most) throw new Error(`Unexpected argument '${positionals[most]}'`);
    return { flags: values, words: positionals };
  } catch (error) {
    const [cause] = (error as Error).message.split(/\.(?:\s|$)/);
    throw new StartError(`${cause}; --help lists the options.`);
  }
}

export function readFlags<const Options extends ParseArgsOptionsConfig>(
  args: string[],
  options: Options,
): Flags<Options> {
  return readArguments(args, options, 0).flags;
}

export function wholeNumber(text: string | undefined, flag: string): number | undefined {
  if (text === undefined) return undefined;
  if (/^\d+$/.test(text)) return Number(text);
  throw new StartError(`${flag} takes a whole number, and "${text}" is none.`);
}

export function required(word: string | undefined, name: string): string {
  if (word) return word;
  throw new StartError(`${name} is missing; --help shows the usage.`);
}
