import { byteLength } from '../contract/text.ts';
import type { Frame, Message, Part } from './context.ts';
import type { FileRef, Step } from './entries.ts';

export const BYTES_PER_TOKEN = 4;

/** For the markup around each message, part and tool. */
const WRAPPER_TOKENS = 6;

export function textTokens(text: string): number {
  return Math.ceil(byteLength(text) / BYTES_PER_TOKEN);
}

/** An image costs a provider about the same at any size. Counting its bytes too keeps a request's size bounded. */
export function mediaTokens({ size }: FileRef): number {
  return Math.max(1_600, Math.ceil(size / 150));
}

function contentTokens(part: Part): number {
  switch (part.type) {
    case 'file':
      return mediaTokens(part);
    case 'call':
      // Some routers have a step's reasoning sent back with its first call.
      return textTokens(part.id + part.name + JSON.stringify(part.input) + (JSON.stringify(part.options) ?? ''));
    case 'result':
      return textTokens(part.id) + textTokens(part.text);
    default:
      return textTokens(part.text);
  }
}

export function sum(numbers: number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}

export function partTokens(parts: Part[]): number {
  return sum(parts.map((part) => WRAPPER_TOKENS + contentTokens(part)));
}

/**
 * Signed or encrypted reasoning goes back to the provider as a short text or none, and counts there at its full length.
 * That length shows only in the tokens that the reply was billed for.
 */
export function hiddenTokens({ parts, usage }: Step): number {
  if (!parts.some((part) => part.type === 'reasoning' && part.options)) return 0;
  return Math.max(0, usage.outputTokens - sum(parts.map(contentTokens)));
}

export function messageTokens(messages: Message[]): number {
  return sum(messages.map(({ content, hiddenTokens = 0 }) => WRAPPER_TOKENS + partTokens(content) + hiddenTokens));
}

export function frameTokens({ system, tools }: Frame): number {
  return textTokens(system) + sum(tools.map((tool) => WRAPPER_TOKENS + textTokens(JSON.stringify(tool))));
}
