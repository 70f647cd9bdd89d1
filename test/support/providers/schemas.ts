import type { Json } from './types.ts';

/** A schema and all the schemas inside it. */
export function subschemas(schema: Json): Json[] {
  if (typeof schema !== 'object' || schema === null) return [];
  const named = [schema.properties, schema.$defs, schema.definitions].flatMap((map) => Object.values(map ?? {}));
  return [schema, ...[...named, schema.items, schema.anyOf, schema.oneOf, schema.allOf].flat().flatMap(subschemas)];
}

export const isOpen = (schema: Json) => schema.type === 'object' && schema.additionalProperties !== false;

export const hasOptional = (schema: Json) =>
  Object.keys(schema.properties ?? {}).some((name) => !schema.required?.includes(name));
