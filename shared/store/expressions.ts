/** A condition on an item, in DynamoDB's syntax. `#name` stands for the attribute of that name. */
export interface Condition {
  expression: string;
  values?: Record<string, unknown>;
}

/** In `set`, undefined removes the attribute, and a name with a dot is an entry of a map. `add` is for sets and counters. */
export interface Change {
  set?: Record<string, unknown>;
  add?: Record<string, Set<string> | number>;
}

export const IS_NEW: Condition = { expression: 'attribute_not_exists(#pk)' };
export const EXISTS: Condition = { expression: 'attribute_exists(#pk)' };

/** Each attribute has the value given, or is absent where that is undefined. */
export function holds(attributes: Record<string, unknown>): Condition {
  const entries = Object.entries(attributes);
  const terms = entries.map(([name, value]) =>
    value === undefined ? `attribute_not_exists(#${name})` : `#${name} = :${name}`,
  );
  const values = entries.filter(([, value]) => value !== undefined).map(([name, value]) => [`:${name}`, value]);
  return { expression: terms.join(' AND '), values: Object.fromEntries(values) };
}

export function oneOf(name: string, options: readonly string[]): Condition {
  const values = Object.fromEntries(options.map((option, index) => [`:${name}${index}`, option]));
  return { expression: `#${name} IN (${Object.keys(values).join(', ')})`, values };
}

export function both(a: Condition, b: Condition): Condition {
  return { expression: `${a.expression} AND ${b.expression}`, values: { ...a.values, ...b.values } };
}

export function either(a: Condition, b: Condition): Condition {
  return { expression: `(${a.expression} OR ${b.expression})`, values: { ...a.values, ...b.values } };
}

interface Placeholders {
  ExpressionAttributeNames: Record<string, string>;
  ExpressionAttributeValues?: Record<string, unknown>;
}

export function placeholders({ expression, values = {} }: Condition): Placeholders {
  const names = (expression.match(/#\w+/g) ?? []).map((name) => [name, name.slice(1)]);
  return {
    ExpressionAttributeNames: Object.fromEntries(names),
    ExpressionAttributeValues: Object.keys(values).length > 0 ? values : undefined,
  };
}

export function conditional(when: Condition): Placeholders & { ConditionExpression: string } {
  return { ConditionExpression: when.expression, ...placeholders(when) };
}

export function updating(
  change: Change,
  when: Condition,
): ReturnType<typeof conditional> & { UpdateExpression: string } {
  const names = placeholders(when).ExpressionAttributeNames;
  const values = { ...when.values };
  let count = 0;
  const bind = <Value>(table: Record<string, Value>, sign: string, value: Value): string => {
    const placeholder = `${sign}u${count++}`;
    table[placeholder] = value;
    return placeholder;
  };
  const path = (name: string): string =>
    name
      .split('.')
      .map((part) => bind(names, '#', part))
      .join('.');

  const set = Object.entries(change.set ?? {});
  const clauses = {
    SET: set.flatMap(([name, value]) => (value === undefined ? [] : `${path(name)} = ${bind(values, ':', value)}`)),
    REMOVE: set.flatMap(([name, value]) => (value === undefined ? path(name) : [])),
    ADD: Object.entries(change.add ?? {}).map(([name, value]) => `${path(name)} ${bind(values, ':', value)}`),
  };
  const parts = Object.entries(clauses).flatMap(([verb, terms]) =>
    terms.length > 0 ? `${verb} ${terms.join(', ')}` : [],
  );
  return {
    UpdateExpression: parts.join(' '),
    ConditionExpression: when.expression,
    ExpressionAttributeNames: names,
    ExpressionAttributeValues: Object.keys(values).length > 0 ? values : undefined,
  };
}
