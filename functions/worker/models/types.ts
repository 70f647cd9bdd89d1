/** What the rest of the worker asks of a model, and what it gets back, whoever the provider is. */
import type { LanguageModelV4 } from '@ai-sdk/provider';
import type { ReasoningEffort } from '../../../shared/contract/agents.ts';
import type { RunError, Usage } from '../../../shared/contract/runs.ts';
import type { Frame, Message } from '../../../shared/session/context.ts';
import type { FileRef, ProviderOptions } from '../../../shared/session/entries.ts';

export type Model = Pick<LanguageModelV4, 'doStream'>;

export type ReadFile = (file: FileRef) => Promise<Buffer>;

export interface ModelRequest extends Frame {
  messages: Message[];
  maxOutputTokens: number;
  /** Whether a later request will begin with this one, so that writing to the provider's cache pays. */
  cache: boolean;
  temperature?: number;
  reasoningEffort?: ReasoningEffort;
  /** The JSON Schema of a final answer, for a provider that can constrain its output. */
  outputSchema?: Record<string, unknown>;
  signal: AbortSignal;
  readFile: ReadFile;
  /** Awaited just before each request goes out. It throws if the run may no longer call a model. */
  beforeSend?(): Promise<void>;
  onText?(delta: string, type: 'text' | 'reasoning'): void;
}

/** A call as the model wrote it: any of its fields may be wrong. */
export interface RawCall {
  type: 'call';
  id: string;
  name: string;
  input: string;
  options?: ProviderOptions;
}

export interface Written {
  type: 'text' | 'reasoning';
  text: string;
  options?: ProviderOptions;
}

export type ReplyPart = Written | RawCall;

export interface Reply {
  parts: ReplyPart[];
  finish: 'done' | 'length' | 'refusal';
  usage: Usage;
  /** What the request had to give up to be answered. */
  warnings: string[];
}

export type FaultKind =
  | 'throttled'
  /** The server answered with an error of its own, or its stream broke off. */
  | 'unavailable'
  /** No connection could be made. */
  | 'unreachable'
  | 'overflow'
  | 'quota'
  | 'denied'
  /** The provider does not know the model. */
  | 'unknown'
  /** A content filter refused the request. */
  | 'filtered'
  /** The provider refused an image or a document. */
  | 'media'
  /** The model wrote something malformed, and its next sample may not be. */
  | 'resample'
  /** The reply outgrew what a worker will hold. */
  | 'oversized'
  /** The request's signal ended the call. */
  | 'aborted'
  /** Any other refusal of the request. */
  | 'refused';

/** Why a model call gave no reply. */
export interface Fault {
  kind: FaultKind;
  /** Of the provider's HTTP answer, if it gave one. */
  status?: number;
  /** The provider's own words. */
  said: string;
  /** How long it asked us to wait. */
  waitMs: number;
  error: RunError;
  /** The text that had come before the fault. */
  partial?: string;
  /** An estimate, present when the provider will bill the call. */
  usage?: Usage;
}
