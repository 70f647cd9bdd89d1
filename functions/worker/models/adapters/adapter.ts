import type { LanguageModelV4, LanguageModelV4CallOptions, LanguageModelV4StreamPart } from '@ai-sdk/provider';
import type { ModelSettings } from '../../../../shared/runtime/settings.ts';
import type { ProviderError } from '../provider-error.ts';
import type { Retreat } from '../retreats.ts';
import type { FaultKind, Model, ModelRequest } from '../types.ts';

export type Events = AsyncIterable<LanguageModelV4StreamPart>;

/** One request as it is about to be sent. */
export interface Attempt {
  /** The model's name without its provider. */
  id: string;
  /** The caller's request, less the settings that this model has refused. */
  request: ModelRequest;
  /** The prompt, tools, output limit and temperature, in the AI SDK's form. */
  options: LanguageModelV4CallOptions;
  /** The retreats that are in force. */
  retreats: ReadonlySet<Retreat>;
  settings: ModelSettings;
  key: string | undefined;
  fetch: typeof fetch;
}

export interface Prepared {
  model: Model & Partial<Pick<LanguageModelV4, 'doGenerate'>>;
  options: LanguageModelV4CallOptions;
  warnings?: string[];
  /** Adds to the reply what the AI SDK leaves out of it. */
  amend?(events: Events): Events;
}

/** All that is particular to one API. Each loads its package when it is first used, to keep a cold start short. */
export interface Adapter {
  prepare(attempt: Attempt): Promise<Prepared>;
  /** The kind of an error that this API marks in a way of its own. */
  kindOf?(error: ProviderError): FaultKind | undefined;
  /** What to do about an error, where the usual advice for its kind would mislead. */
  remedyFor?(error: ProviderError): string | undefined;
  retreats?: Retreat[];
  /** The inputs of the calls in a reply that was not streamed, for an API that sends them as objects and not as text. */
  inputsIn?(body: unknown): unknown[];
}
