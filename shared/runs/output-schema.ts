import { whyUnusable } from '../contract/json-schema.ts';
import { Problem } from '../contract/problem.ts';

/** Refuses a schema that no answer could be checked against. */
export async function checkOutputSchema(
  schema: Record<string, unknown> | null | undefined,
  field = 'outputSchema',
): Promise<void> {
  const why = schema && (await whyUnusable(schema));
  if (why)
    throw new Problem('invalid_request', `${field}: it is no usable JSON Schema (${why}); correct it.`).at(
      field.split('.'),
      'unusable_schema',
    );
}
