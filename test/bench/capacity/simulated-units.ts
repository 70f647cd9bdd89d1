import { TABLE_DEFINITION } from '../../../infra/local/table-definition.ts';
import type { World } from '../../faults/sim/world.ts';
import type { Json } from '../../support/providers/types.ts';
import { type Item, itemBytes, sum, type Value } from './size.ts';
import { readUnits, type TableShape, writeUnits } from './units.ts';

const TABLE = TABLE_DEFINITION as TableShape;

function valueOnWire(value: Json): Value {
  if (typeof value === 'string') return { S: value };
  if (typeof value === 'number') return { N: String(value) };
  if (value instanceof Uint8Array) return { B: Buffer.from(value).toString('base64') };
  if (value instanceof Set) return { SS: [...value].map(String) };
  if (Array.isArray(value)) return { L: value.map(valueOnWire) };
  return value && typeof value === 'object' ? { M: onWire(value) } : { BOOL: Boolean(value) };
}

function onWire(item?: object): Item | undefined {
  const entries = Object.entries(item ?? {}).filter(([, value]) => value !== undefined);
  return item && Object.fromEntries(entries.map(([name, value]) => [name, valueOnWire(value)]));
}

const bytesOf = (item?: object): number => itemBytes(onWire(item));

export interface SimulatedUnits {
  read: number;
  write: number;
  /** The read units of each item, and of each partition that is queried. */
  readsOf: Map<string, number>;
  /** The write units of each item, and of each partition key of each index. */
  writesOf: Map<string, number>;
}

/** Bills the simulated table's requests from now on, by the rules of the counting proxy. */
export function meterTable({ table }: World): SimulatedUnits {
  const units: SimulatedUnits = { read: 0, write: 0, readsOf: new Map(), writesOf: new Map() };
  function charge(kind: 'read' | 'write', key: string, count: number): void {
    const byKey = units[`${kind}sOf`];
    units[kind] += count;
    byKey.set(key, (byKey.get(key) ?? 0) + count);
  }

  table.watch = (before, after) => {
    const item = after ?? before;
    const [was, is] = [onWire(before), onWire(after)];
    charge('write', `${item?.pk} ${item?.sk}`, writeUnits(TABLE, was, is).table);
    for (const index of TABLE.GlobalSecondaryIndexes) {
      const { indexes } = writeUnits({ ...TABLE, GlobalSecondaryIndexes: [index] }, was, is);
      const key = index.KeySchema[0].AttributeName;
      if (indexes > 0) charge('write', `index ${index.IndexName} ${after?.[key] ?? before?.[key]}`, indexes);
    }
  };
  function around(operation: string, meter: (send: () => Json, input: Json) => Json): void {
    const send = table[operation].bind(table);
    table[operation] = (input: Json) => meter(() => send(input), input);
  }
  // A batch is made of these.
  around('Get', (send, { Key, ConsistentRead }) => {
    const output = send();
    charge('read', `${Key.pk} ${Key.sk}`, readUnits(bytesOf(output.Item), ConsistentRead));
    return output;
  });
  around('Query', (send, { ExpressionAttributeValues: values, ConsistentRead }) => {
    const output = send();
    charge('read', values[':partition'], readUnits(sum(output.Items.map(bytesOf)), ConsistentRead));
    return output;
  });
  for (const operation of ['Put', 'Update', 'Delete']) {
    around(operation, (send, { Item, Key = Item }) => {
      try {
        return send();
      } catch (refusal) {
        const stored = table.items(Key.pk).find(({ sk }) => sk === Key.sk);
        charge('write', `${Key.pk} ${Key.sk}`, writeUnits(TABLE, onWire(stored), onWire(Item)).table);
        throw refusal;
      }
    });
  }
  return units;
}
