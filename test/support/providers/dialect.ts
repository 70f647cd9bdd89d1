import type { IncomingHttpHeaders } from 'node:http';
import type { Conversation } from './conversation.ts';
import type { Rule, Wording } from './rules.ts';
import type { Answer, HttpFault } from './types.ts';

export type Frame = string | Uint8Array;
export type Ending = NonNullable<Answer['finish']> | 'stop' | 'calls';

/** `total` includes the tokens read from the cache and written to it. */
export type InputUsage = { total: number; read: number; written: number };

/** `total` includes the reasoning. */
export type OutputUsage = { total: number; reasoning: number };

/** A reply that is not streamed. */
export interface WholeReply {
  reasoning: { text: string; signature: string } | undefined;
  text: string;
  calls: { id: string; name: string; json: string }[];
  ending: Ending;
  usage: OutputUsage;
}

/** Turns the steps of one reply into a provider's frames. */
export interface Encoder {
  start(): Frame[];
  reasoning(text: string, signature: string): Frame[];
  text(delta: string): Frame[];
  call(id: string, name: string, inputDeltas: string[]): Frame[];
  finish(ending: Ending, usage: OutputUsage): Frame[];
  error(): Frame[];
}

export type HttpError = { status: number; headers?: Record<string, string>; body: object };
export type ErrorFacts = { model: string; tokens: number; contextWindow: number };

/** All that differs between providers. */
export interface Dialect {
  model: string;
  env(url: string): Record<string, string>;
  route: RegExp;
  authorized(headers: IncomingHttpHeaders): boolean;
  /** Throws a ZodError for a body of the wrong shape. */
  parse(body: unknown, path: string): Conversation;
  wording: Wording;
  mediaTypes: readonly string[];
  toolCallId: { prefix: string; legal: RegExp };
  caching: 'explicit' | 'automatic';
  fault(fault: HttpFault['fault'], facts: ErrorFacts): HttpError;
  invalid(message: string, rule?: Rule): HttpError;
  contentType: string;
  requestIdHeader: string;
  encoder(conversation: Conversation, input: InputUsage): Encoder;
  whole(conversation: Conversation, input: InputUsage, reply: WholeReply): object;
}
