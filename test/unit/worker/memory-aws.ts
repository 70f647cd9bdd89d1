import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import type { Settings } from '../../../shared/runtime/settings.ts';
import { Bucket } from '../../faults/sim/bucket.ts';
import { Clock } from '../../faults/sim/clock.ts';
import { Queue } from '../../faults/sim/queue.ts';
import { Random } from '../../faults/sim/random.ts';
import { Table } from '../../faults/sim/table.ts';
import { ROOT } from '../api/invoke.ts';

export const ENV = {
  ...ROOT,
  SUBTHREAD_TABLE: 't',
  SUBTHREAD_BUCKET: 'b',
  SUBTHREAD_QUEUE_URL: 'q',
  SUBTHREAD_RETRY_MS: '1',
  SUBTHREAD_TOOL_LOOPBACK: 'on',
};

/** The simulation's table, bucket and queue, with no faults, behind the clients that a handler is given. */
export function memoryAws(settings: Settings) {
  const clock = new Clock();
  const table = new Table(clock, new Random('desk'), { lagMs: 0, partial: 0 });
  const bucket = new Bucket();
  const queue = new Queue(clock);
  const dynamodb = new DynamoDBClient({ region: settings.region });
  // This step comes before the document client's marshalling, so it sees plain items.
  dynamodb.middlewareStack.add((_, { commandName }) => async ({ input }) => ({
    output: table[commandName.replace(/(Item)?Command$/, '')](input),
  }));
  const client = (server) => ({
    send: async (command) => server[command.constructor.name.replace(/Command$/, '')](command.input),
  });
  return { table, bucket, queue, clients: { dynamodb, sqs: client(queue), s3: async () => client(bucket) } };
}
