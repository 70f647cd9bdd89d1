import type { LanguageModelV4CallOptions, LanguageModelV4Message, LanguageModelV4StreamPart } from '@ai-sdk/provider';
import { head } from '../../../../shared/contract/text.ts';
import { SUMMARY_INSTRUCTIONS } from '../../../../shared/session/summary.ts';
import { BYTES_PER_TOKEN, sum, textTokens } from '../../../../shared/session/tokens.ts';
import type { Model } from '../types.ts';
import { instanceOf } from './instance.ts';
import { type ScriptedCall, scriptedCalls } from './script.ts';
import { describe, type Heard, LABEL, summarize } from './text.ts';

/** The notes that Subthread itself puts beside a prompt. */
const SUMMARY = /^\[Summary of the \d+ earliest turns of this session:\s*(.*)\]$/s;
const FILE = /^\[Attached file (".*?" \(.*? bytes\))/;
const SKIPPED = /^\[Your first (\d+) steps on this are left out/;

function textsOf(message: LanguageModelV4Message | undefined): string[] {
  if (typeof message?.content === 'string') return [message.content];
  return (message?.content ?? []).flatMap((part) => (part.type === 'text' ? part.text : []));
}

function captured(message: LanguageModelV4Message | undefined, note: RegExp): string[] {
  return textsOf(message).flatMap((text) => note.exec(text)?.[1] ?? []);
}

function promptOf(message: LanguageModelV4Message | undefined): string {
  return textsOf(message).findLast((text) => !SKIPPED.test(text)) ?? '';
}

function resultsIn(messages: LanguageModelV4Message[]): Heard['results'] {
  const parts = messages.flatMap((message) => (message.role === 'tool' ? message.content : []));
  return parts.flatMap((part) =>
    part.type === 'tool-result' && 'value' in part.output
      ? { name: part.toolName, text: String(part.output.value) }
      : [],
  );
}

function answer({ prompt: messages, tools = [], responseFormat }: LanguageModelV4CallOptions): string | ScriptedCall[] {
  if (messages[0]?.content === SUMMARY_INSTRUCTIONS) return summarize(promptOf(messages[1]));
  // A user's message that follows tools' results holds their images, and begins no turn.
  const turns = messages.filter(({ role }, index) => role === 'user' && messages[index - 1]?.role !== 'tool');
  const current = turns.at(-1);
  const since = messages.slice(current && messages.lastIndexOf(current));
  const prompt = promptOf(current);

  const step = since.filter(({ role }) => role === 'assistant').length + Number(captured(current, SKIPPED)[0] ?? 0);
  const calls = scriptedCalls(prompt, step, {
    tools: tools.filter((tool) => tool.type === 'function'),
    results: new Map(resultsIn(messages).map(({ name, text }) => [name, text])),
  });
  if (calls.length > 0) return calls;
  if (responseFormat?.type === 'json') return JSON.stringify(instanceOf(responseFormat.schema, LABEL));
  return describe({
    summary: captured(turns[0], SUMMARY)[0],
    earlier: turns.slice(0, -1).map(promptOf),
    prompt,
    files: captured(current, FILE),
    results: resultsIn(since),
  });
}

function* events(options: LanguageModelV4CallOptions): Generator<LanguageModelV4StreamPart> {
  const { prompt, maxOutputTokens = 0 } = options;
  const whole = answer(options);
  const text = typeof whole === 'string' ? head(whole, maxOutputTokens * BYTES_PER_TOKEN) : '';
  for (const delta of text.match(/.*\n*/g) ?? []) yield { type: 'text-delta', id: '0', delta };
  for (const { name, input } of typeof whole === 'string' ? [] : whole) {
    yield { type: 'tool-call', toolCallId: '', toolName: name, input };
  }

  const read = sum([...prompt.flatMap(textsOf), ...resultsIn(prompt).map((result) => result.text)].map(textTokens));
  const written = textTokens(typeof whole === 'string' ? text : JSON.stringify(whole));
  yield {
    type: 'finish',
    finishReason: { unified: typeof whole === 'string' && text !== whole ? 'length' : 'stop', raw: undefined },
    usage: {
      inputTokens: { total: read, noCache: read, cacheRead: 0, cacheWrite: 0 },
      outputTokens: { total: written, text: written, reasoning: 0 },
    },
  };
}

/** Not an LLM: a function of the request that says what it was sent, and makes the calls that the prompt spells out. */
export const echo: Model = {
  doStream: async (options) => ({ stream: ReadableStream.from(events(options)) }),
};
