/** A run gets a warning whenever something is kept from its model. This file words the warnings that entries imply. */
import { clip } from '../contract/text.ts';
import type { Compacted, Result, Step, Withheld } from './entries.ts';
import { openRun, type SessionState, sentTurns } from './state.ts';

const MOST_WARNINGS = 50;
const WARNING_BYTES = 600;
const MORE = "There are more warnings than these; the session's timeline has each in its place.";

/** Each warning stands once, and the list is bounded. */
export function addWarnings(warnings: string[] = [], added: string[] = []): string[] | undefined {
  const all = [...new Set([...warnings, ...added.map((warning) => clip(warning, WARNING_BYTES))])];
  if (all.length === 0) return undefined;
  return all.length > MOST_WARNINGS ? [...all.slice(0, MOST_WARNINGS), MORE] : all;
}

export function stepWarnings({ warnings = [], mediaRefused }: Step): string[] {
  if (!mediaRefused) return warnings;
  const whose = mediaRefused === 'earlier' ? "earlier turns'" : "session's";
  return [
    ...warnings,
    `The provider refused the request, and took it with only the names of the ${whose} images and PDFs.`,
  ];
}

/** Names each file of a prompt that a request went without, and says what the model got in its place. */
export function unsentMediaWarnings(state: SessionState, unsent: Step['mediaRefused']): string[] {
  if (!unsent) return [];
  const turns = unsent === 'earlier' ? sentTurns(state) : [...sentTurns(state), openRun(state).turn];
  const files = turns.flatMap((turn) => turn.files.filter((file) => file.media));
  const warnings = files.map(({ name, text, cut }) => {
    const instead = text === undefined ? 'only its name' : `${cut ? 'the start of ' : ''}its text`;
    return `The file ${JSON.stringify(name)} could not be sent as it is, so the model was shown ${instead}.`;
  });
  return [...new Set(warnings)];
}

export function resultWarnings({ name, shown, warnings = [] }: Result): string[] {
  if (shown === undefined) return warnings;
  return [...warnings, `The model was shown only the start of a result of "${name}", and a way to read on.`];
}

export function compactionWarnings(entry: Compacted): string[] {
  if (entry.method === 'omitted') return [`This run went without the oldest turns. ${entry.cause}`];
  return entry.method === 'shortened' ? ["This run's older steps were cut short to fit the context."] : [];
}

export function withheldWarning({ what, cause }: Withheld): string {
  const subject = {
    lastResults: "The results of this run's last step are",
    results: 'The tool results and files of an earlier turn are',
    turn: 'An earlier turn is',
    summary: 'The summary of the earliest turns is',
  }[what];
  return `${subject} withheld from the model from now on. ${cause}`;
}

/** The warnings that every new run of the session starts with. */
export function sessionWarnings({ withheld, turns }: SessionState): string[] {
  return withheld || turns.some((turn) => turn.withheld)
    ? ["Part of this session's history is withheld from the model, because its provider refused it."]
    : [];
}
