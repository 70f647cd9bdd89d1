import type { JSONSchema7Definition } from '@ai-sdk/provider';

const MOST_ITEMS = 3;

/**
 * A plain value that fits a simple schema, with `text` in each string. It knows nothing of patterns, formats or
 * references, so the answer to a schema that has those may fail validation.
 */
export function instanceOf(schema: JSONSchema7Definition | undefined, text: string, depth = 0): unknown {
  if (typeof schema !== 'object' || depth > 8) return null;
  const inner = (part: JSONSchema7Definition | undefined): unknown => instanceOf(part, text, depth + 1);
  const choices = schema.anyOf ?? schema.oneOf;
  if ('const' in schema) return schema.const;
  if (schema.enum) return schema.enum[0];
  if (choices) return inner(choices[0]);
  switch ([schema.type ?? 'object'].flat()[0]) {
    case 'object':
      return Object.fromEntries(Object.entries(schema.properties ?? {}).map(([name, part]) => [name, inner(part)]));
    case 'array':
      return Array.from({ length: Math.min(schema.minItems ?? 0, MOST_ITEMS) }, () => inner([schema.items].flat()[0]));
    case 'string':
      return text.slice(0, schema.maxLength);
    case 'integer':
    case 'number':
      return schema.minimum ?? Math.min((schema.exclusiveMinimum ?? -1) + 1, schema.maximum ?? Infinity);
    case 'boolean':
      return false;
    default:
      return null;
  }
}
