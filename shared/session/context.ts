import { READ_MORE_TOOL } from '../contract/agents.ts';
import { parseJson } from '../contract/json.ts';
import { isBlank } from '../contract/text.ts';
import { callsOf, type FileRef, type InputFile, type ProviderOptions } from './entries.ts';
import { describeFile } from './files.ts';
import { digest } from './key.ts';
import { openRun, type SessionState, type ShownResult, sentTurns, type Turn, type TurnStep } from './state.ts';

export interface ToolSpec {
  name: string;
  description: string;
  inputSchema: Record<string, unknown>;
}

/** All of a request that comes from the agent and not from the session. */
export interface Frame {
  model: string;
  system: string;
  /** Sorted by name: a prompt cache matches only an exact prefix. */
  tools: ToolSpec[];
}

export type Part =
  | { type: 'text' | 'reasoning'; text: string; options?: ProviderOptions }
  | ({ type: 'file' } & FileRef)
  | { type: 'call'; id: string; name: string; input: Record<string, unknown>; options?: ProviderOptions }
  | { type: 'result'; id: string; name: string; text: string; isError: boolean };

export interface Message {
  role: 'user' | 'assistant' | 'tool';
  content: Part[];
  /** For a step with reasoning, the hash of all that came before it when it was made. */
  prefix?: string;
  /** The tokens that its reasoning takes beyond the visible text. */
  hiddenTokens?: number;
}

export interface History {
  messages: Message[];
  /** A hash of the frame and of all these messages. */
  prefix: string;
}

export function frameHash({ model, system, tools }: Frame): string {
  return digest(model, system, tools);
}

/** Providers refuse half of a surrogate pair, which JSON lets a caller or a tool send. */
function text(value: string): Part {
  return { type: 'text', text: value.toWellFormed() };
}

/**
 * Replaces lone surrogates in every key and string of a value. They are the only ones that `JSON.stringify` escapes.
 */
export function wellFormed<Value>(value: Value): Value {
  const json = JSON.stringify(value);
  return parseJson(json.replace(/\\(\\|ud[89a-f]..)/g, (whole, escaped) => (escaped === '\\' ? whole : '\uFFFD')));
}

export function cutMarker(id: string, offset: number): string {
  return `[Cut here. For the rest, call ${READ_MORE_TOOL} with ${JSON.stringify({ id, offset })}.]`;
}

export function resultId(seq: number): string {
  return `result/${seq}`;
}

function fileParts(file: InputFile): Part[] {
  const { name, mediaType, size, blob } = file;
  const label = `[Attached file ${describeFile(file)}`;
  if (file.media) return [text(`${label}]`), { type: 'file', name, mediaType, size, blob }];
  const told = file.note ? ` ${file.note}` : '';
  if (file.text === undefined) return [text(`${label}. You cannot be shown its content.${told}]`)];
  const end = file.cut ? cutMarker(name, file.next ?? file.text.length) : '[End of file]';
  return [text(`${label}${told && `.${told}`}]\n${file.text}\n${end}`)];
}

function resultText({ text: shown, length, seq }: ShownResult): string {
  if (shown.length < length) return `${shown.toWellFormed()}\n${cutMarker(resultId(seq), shown.length)}`;
  return isBlank(shown) ? '[The tool returned nothing.]' : shown.toWellFormed();
}

function imagesNote({ images }: ShownResult): string {
  const names = images?.map(({ name }) => JSON.stringify(name)).join(', ');
  return names ? `\n[This result's images follow the results, in call order: ${names}.]` : '';
}

function stepMessages(step: TurnStep): Message[] {
  const canReason = step.parts.every((part) => part.type !== 'reasoning' || part.text.isWellFormed());
  const content = step.parts.flatMap((part): Part[] => {
    const { options } = part;
    if (part.type === 'call') {
      return [{ type: 'call', id: part.id, name: part.name, input: wellFormed(part.input), options }];
    }
    // Reasoning goes back byte for byte or not at all: it is signed, even when it is empty.
    if (part.type === 'reasoning') return canReason ? [part] : [];
    return isBlank(part.text) ? [] : [{ type: 'text', text: part.text.toWellFormed(), options }];
  });
  if (content.every((part) => part.type === 'reasoning')) content.push(text('[No reply.]'));
  const assistant: Message = { role: 'assistant', content, prefix: step.prefix, hiddenTokens: step.hiddenTokens };
  if (step.correction) return [assistant, { role: 'user', content: [text(step.correction)] }];

  // Results are stored as they come, and sent in call order.
  const answered = callsOf(step.parts).flatMap(({ id, name }) => {
    const result = step.results.find(({ call }) => call === id);
    return result ? [{ id, name, result }] : [];
  });
  if (answered.length === 0) return [assistant];
  const results = answered.map(({ id, name, result }): Part => {
    return { type: 'result', id, name, text: resultText(result) + imagesNote(result), isError: result.isError };
  });
  // Chat Completions takes no image in a tool's message, and every provider takes one in a user's.
  const images = answered
    .flatMap(({ result }) => result.images ?? [])
    .map((image): Part => ({ type: 'file', ...image }));
  const messages: Message[] = [assistant, { role: 'tool', content: results }];
  return images.length > 0 ? [...messages, { role: 'user', content: images }] : messages;
}

function note(...lines: (string | undefined)[]): Part {
  return text(`[${lines.filter(Boolean).join('\n\n')}]`);
}

export function turnMessages(turn: Turn): Message[] {
  const { skipped, cutOff } = turn;
  const prompt = [...turn.files.flatMap(fileParts), text(turn.prompt)];
  if (skipped) {
    prompt.push(note(`Your first ${skipped.steps} steps on this are left out to save room.`, skipped.listing));
  }
  const messages: Message[] = [{ role: 'user', content: prompt }, ...turn.steps.flatMap(stepMessages)];
  if (!cutOff) return messages;

  // The note is the assistant's: some servers refuse a user message straight after a tool's.
  const cutOffNote = note(`This turn was cut off before its end: ${cutOff}.`);
  const last = messages.at(-1);
  if (last?.role === 'assistant') last.content.push(cutOffNote);
  else messages.push({ role: 'assistant', content: [cutOffNote] });
  return messages;
}

/** What stands for the turns that are not sent word for word. It changes only at a compaction. */
export function recap(state: SessionState): Part[] {
  const omitted = state.open?.omitted;
  const summary = omitted?.summaryToo ? undefined : state.summary;
  const parts: Part[] = [];
  if (summary) {
    parts.push(
      note(`Summary of the ${state.summarized} earliest turns of this session:`, summary.text, summary.listing),
    );
  }
  if (omitted) parts.push(note('Some earlier turns of this session are left out to save room.', omitted.listing));
  return parts;
}

/**
 * Builds the messages for the open run's next step. A provider refuses signed reasoning if anything before it has
 * changed, so a step's reasoning is kept only while the hash of all before it is the same.
 */
export function history(state: SessionState, frame: string): History {
  const all = [...sentTurns(state), openRun(state).turn].flatMap(turnMessages);
  all[0]?.content.unshift(...recap(state));

  let prefix = frame;
  const messages = all.map(({ role, content, prefix: madeAfter, hiddenTokens }): Message => {
    const kept = madeAfter === prefix ? content : content.filter((part) => part.type !== 'reasoning');
    prefix = digest(prefix, role, kept);
    return kept === content && hiddenTokens ? { role, content, hiddenTokens } : { role, content: kept };
  });
  return { messages, prefix };
}

/** Whether the history holds tool calls at all, and whether it holds anything cut short. */
export function historyTraits(state: SessionState): { calls: boolean; cuts: boolean } {
  const turns = [...sentTurns(state), openRun(state).turn];
  const results = turns.flatMap((turn) => turn.steps.flatMap((step) => step.results));
  const cutFiles = turns.some((turn) => turn.files.some((file) => file.cut));
  return { calls: results.length > 0, cuts: cutFiles || results.some((result) => result.text.length < result.length) };
}
