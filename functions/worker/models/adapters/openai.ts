import type { JSONSchema7, LanguageModelV4CallOptions } from '@ai-sdk/provider';
import type { ProviderError } from '../provider-error.ts';
import type { FaultKind } from '../types.ts';
import type { Attempt } from './adapter.ts';
import { describesObject, propertiesOf, requiredBy, type Schema, subschemas } from './schemas.ts';

// What Chat Completions and the Responses API have in common.

/** A router puts the vendor's name and a slash before the model's. */
export function isOpenAIModel(id: string): boolean {
  return /(^|\/)(gpt-(?!oss)|o\d)/.test(id);
}

export function openaiThinks(id: string): boolean {
  return /(^|[/.])(gpt-([5-9]|\d\d\b(?!-turbo))|o\d)/.test(id);
}

/** Strict mode takes only closed objects whose properties are all required. */
function suitsStrictMode(schema: Schema): boolean {
  if (schema.allOf || schema.oneOf) return false;
  if (!describesObject(schema)) return true;
  const required = requiredBy(schema);
  return schema.additionalProperties === false && propertiesOf(schema).every((name) => required.includes(name));
}

export function constrainedOutput({ id, request: { outputSchema, tools } }: Attempt): {
  responseFormat?: LanguageModelV4CallOptions['responseFormat'];
  strictJsonSchema?: boolean;
} {
  if (!outputSchema) return {};
  // OpenAI constrains only objects. Other servers hold every token to the schema, so that no tool could be called.
  if (isOpenAIModel(id) ? outputSchema.type !== 'object' : tools.length > 0) return {};
  return {
    responseFormat: { type: 'json', schema: outputSchema as JSONSchema7 },
    strictJsonSchema: subschemas(outputSchema).every(suitsStrictMode),
  };
}

/** The codes of OpenAI, and of the servers and routers that copy its API. */
const CODES: [FaultKind, string[]][] = [
  ['quota', ['insufficient_quota', 'billing_hard_limit_reached', 'billing_not_active', 'budget_exceeded']],
  ['overflow', ['context_length_exceeded', 'string_above_max_length']],
  ['filtered', ['content_filter', 'content_policy_violation', 'cyber_policy', 'data_inspection_failed']],
  ['media', ['invalid_image', 'invalid_image_format', 'invalid_image_url', 'image_parse_error', 'invalid_file']],
  ['resample', ['tool_use_failed', 'json_validate_failed', 'output_parse_failed']],
];

export function openaiKind({ status, codes }: ProviderError): FaultKind | undefined {
  // With a 403 this code means that the model exists, and that the key's project may not use it.
  if (codes.includes('model_not_found') && status !== 403) return 'unknown';
  return CODES.find(([, known]) => known.some((code) => codes.includes(code)))?.[0];
}
