import type { AttributeDefinition, GlobalSecondaryIndex, KeySchemaElement } from '@aws-sdk/client-dynamodb';
import { INDEXES, TABLE_KEYS } from '../../shared/store/schema.ts';

function keySchema(keys: { partitionKey: string; sortKey: string }): KeySchemaElement[] {
  return [
    { AttributeName: keys.partitionKey, KeyType: 'HASH' },
    { AttributeName: keys.sortKey, KeyType: 'RANGE' },
  ];
}

/** The table's keys and indexes, as DynamoDB's API takes them. */
export const TABLE_DEFINITION = {
  AttributeDefinitions: [TABLE_KEYS, ...Object.values(INDEXES)]
    .flatMap(keySchema)
    .map(({ AttributeName }): AttributeDefinition => ({ AttributeName, AttributeType: 'S' })),
  KeySchema: keySchema(TABLE_KEYS),
  GlobalSecondaryIndexes: Object.entries(INDEXES).map(
    ([IndexName, keys]): GlobalSecondaryIndex => ({
      IndexName,
      KeySchema: keySchema(keys),
      Projection: { ProjectionType: 'KEYS_ONLY' },
    }),
  ),
};

export function missingIndexes(present: { IndexName?: string }[] = []): GlobalSecondaryIndex[] {
  return TABLE_DEFINITION.GlobalSecondaryIndexes.filter(
    ({ IndexName }) => !present.some((index) => index.IndexName === IndexName),
  );
}
