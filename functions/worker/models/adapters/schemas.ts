import { isJsonObject } from '../../../../shared/contract/json.ts';

export type Schema = Record<string, unknown>;

/** A JSON Schema and all the schemas inside it. */
export function subschemas(schema: unknown): Schema[] {
  if (!isJsonObject(schema)) return [];
  const named = [schema.properties, schema.$defs, schema.definitions].filter(isJsonObject).flatMap(Object.values);
  const listed = [schema.items, schema.prefixItems, schema.anyOf, schema.oneOf, schema.allOf].flat();
  return [schema, ...[...named, ...listed].flatMap(subschemas)];
}

export function describesObject({ type, properties }: Schema): boolean {
  return [type].flat().includes('object') || properties !== undefined;
}

export function propertiesOf({ properties }: Schema): string[] {
  return isJsonObject(properties) ? Object.keys(properties) : [];
}

export function requiredBy({ required }: Schema): unknown[] {
  return Array.isArray(required) ? required : [];
}
