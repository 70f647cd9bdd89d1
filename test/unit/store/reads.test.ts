import { DeleteObjectsCommand } from '@aws-sdk/client-s3';
import { BatchGetCommand, BatchWriteCommand, GetCommand, PutCommand, QueryCommand } from '@aws-sdk/lib-dynamodb';
import { describe, expect, test } from 'vitest';
import { all } from '../../../shared/store/listing.ts';
import { parseWake } from '../../../shared/store/queue.ts';
import { FORMAT } from '../../../shared/store/schema.ts';
import { type Aws, mockAws } from './aws.ts';
import { noise, openThread, parked, started } from './samples.ts';

const deploy = mockAws();
const ids = async (listing) => (await all(listing)).map(({ id }) => id);

/** From now on an index answers with the rows that `change` makes of its true ones. */
function distortIndex(aws: Aws, IndexName: string, change) {
  aws.table.on(QueryCommand, { IndexName }).callsFake(async (input) => {
    const page = await aws.real(new QueryCommand(input));
    return { ...page, Items: change(page.Items, input.ExpressionAttributeValues[':partition']) };
  });
}

describe('many reads at once', () => {
  const names = Array.from({ length: 12 }, (_, index) => `r${index}`);
  async function withRuns() {
    const aws = await deploy();
    const { store, createRun } = await openThread(aws);
    for (const id of names) await createRun(id);
    aws.table.resetHistory();
    return { aws, read: (wanted: string[]) => wanted.map(async (id) => (await store.runs.get(id))?.id) };
  }

  test('are combined, and each gets its own item or none', async () => {
    const { aws, read } = await withRuns();
    const missing = Array.from({ length: 150 }, (_, index) => `missing${index}`);
    const found = await Promise.all(read([...names, ...missing, 'r11']));
    expect(found).toEqual([...names, ...missing.map(() => undefined), 'r11']);
    expect([GetCommand, BatchGetCommand].map((Command) => aws.table.commandCalls(Command).length)).toEqual([4, 2]);
  });

  test('are whole when a batch is partly unprocessed', async () => {
    const { aws, read } = await withRuns();
    aws.table.on(BatchGetCommand).callsFake(async ({ RequestItems }) => {
      const { Keys, ...rest } = RequestItems[aws.TableName];
      const some = (keys) => ({ [aws.TableName]: { ...rest, Keys: keys } });
      const reply = await aws.real(new BatchGetCommand({ RequestItems: some(Keys.slice(-2)) }));
      return { ...reply, UnprocessedKeys: some(Keys.slice(0, -2)) };
    });
    expect(await Promise.all(read(names))).toEqual(names);
  });

  test('fail with their batch, which harms no later read', async () => {
    const { aws, read } = await withRuns();
    aws.table.on(BatchGetCommand).rejects(new Error('ThrottlingException'));
    const statuses = (await Promise.allSettled(read(names))).map(({ status }) => status);
    expect(statuses).toEqual(names.map((_, at) => (at < 4 ? 'fulfilled' : 'rejected')));
    expect(await Promise.all(read(names.slice(-4)))).toEqual(names.slice(-4));
  });
});

describe('pages and batches', () => {
  test('a log is read to its end past empty pages, in the order of its numbers', async () => {
    const aws = await deploy();
    const { log } = await openThread(aws);
    const entries = Array.from({ length: 11 }, (_, index) => parked(index + 1));
    for (const entry of entries) await log.append(entry);
    aws.table.on(QueryCommand).callsFake(({ ExclusiveStartKey: start, ...input }) => {
      if (!start?.paused) return { Items: [], LastEvaluatedKey: { paused: true, start } };
      return aws.real(new QueryCommand({ ...input, Limit: 4, ExclusiveStartKey: start.start }));
    });
    expect(await Array.fromAsync(log.entries())).toEqual(entries);
    expect(await log.load()).toMatchObject({ seq: 11 });
  });

  test('a list is whole and in order when a batch is shuffled and partly unprocessed', async () => {
    const aws = await deploy();
    const { store, createRun } = await openThread(aws);
    const created = ['e', 'a', 'd', 'b', 'c'];
    for (const id of created) await createRun(id);
    aws.table.on(BatchGetCommand).callsFake(async ({ RequestItems }) => {
      const { Keys, ...rest } = RequestItems[aws.TableName];
      const some = (keys) => ({ [aws.TableName]: { ...rest, Keys: keys } });
      const reply = await aws.real(new BatchGetCommand({ RequestItems: some(Keys.slice(-2)) }));
      return { ...reply, UnprocessedKeys: Keys.length > 2 ? some(Keys.slice(0, -2)) : {} };
    });
    expect(await ids(store.runs.list())).toEqual(created);
  });

  test('erasing sends unprocessed deletes again, and spares the thread next to it', async () => {
    const aws = await deploy();
    const [doomed, spared] = [await openThread(aws, 'doomed'), await openThread(aws, 'spared')];
    const fill = async ({ store, log, createRun }) => {
      await store.sessions.ensure({ id: 's', mode: 'root', agent: 'a' });
      await createRun('r');
      for (let seq = 1; seq <= 3; seq++) await log.append(started(seq, noise(50_000)));
    };
    await fill(spared);
    const before = { items: await aws.items(), objects: new Map(aws.bucket.objects) };
    await fill(doomed);
    aws.table.on(BatchWriteCommand).callsFake(async ({ RequestItems }) => {
      const [first, ...rest] = RequestItems[aws.TableName];
      await aws.real(new BatchWriteCommand({ RequestItems: { [aws.TableName]: [first] } }));
      return { UnprocessedItems: rest.length > 0 ? { [aws.TableName]: rest } : {} };
    });
    await Array.fromAsync(doomed.store.erase({ last: true }));
    expect({ items: await aws.items(), objects: aws.bucket.objects }).toEqual(before);
  });

  test('erasing fails when S3 reports success but keeps an object', async () => {
    const aws = await deploy();
    const { store } = await openThread(aws);
    await store.blobs.putFile('f', 'text/plain', Buffer.from('text'));
    aws.bucket.on(DeleteObjectsCommand).resolves({ Errors: [{ Code: 'AccessDenied' }] });
    await expect(Array.fromAsync(store.erase({ last: true }))).rejects.toThrow(/AccessDenied/);
  });
});

describe('an index that lags', () => {
  test('lists no deleted thread, and a reused id once', async () => {
    const aws = await deploy();
    const { threads } = aws.workspace;
    for (const id of ['reused', 'hidden', 'kept']) await openThread(aws, id);
    const stale = (await aws.items()).map(({ pk, sk, lpk, lsk }) => ({ pk, sk, lpk, lsk }));
    for (const id of ['reused', 'hidden']) await threads.markGone(await threads.get(id));
    await openThread(aws, 'reused');
    distortIndex(aws, 'list', (rows) => [...stale.filter(({ sk }) => sk !== 'kept'), ...rows]);
    expect(await ids(threads.list({}))).toEqual(['kept', 'reused']);
  });

  test('makes nothing due that has ended or been put off', async () => {
    const aws = await deploy();
    const { store, createRun } = await openThread(aws);
    const [, later] = [await createRun('ended'), await createRun('later'), await createRun('due')];
    const stale = (await aws.items()).map(({ pk, sk, dpk, dsk }) => ({ pk, sk, dpk, dsk }));
    await store.runs.finish('ended', 'completed', 2);
    await store.runs.postpone(later, aws.clock.now + 1);
    distortIndex(aws, 'due', (_, partition) => stale.filter(({ dpk }) => dpk === partition));
    const shards = aws.services.deployment.scheduled('due:run', aws.clock.now);
    expect((await Promise.all(shards.map((shard) => Array.fromAsync(shard)))).flat()).toMatchObject([
      { run: { id: 'due' } },
    ]);
  });

  test('hides nothing from an erasure', async () => {
    const aws = await deploy();
    const { store, log, createRun } = await openThread(aws);
    await createRun('r');
    await store.sessions.ensure({ id: 's', mode: 'root', agent: 'a' });
    await log.append(started(1));
    distortIndex(aws, 'list', () => []);
    await Array.fromAsync(store.erase({ last: true }));
    expect(await aws.items()).toMatchObject([{ sk: 't' }]);
  });
});

describe('values', () => {
  test('a warm process sees at once what another has appended', async () => {
    const aws = await deploy();
    const { log, thread } = await openThread(aws);
    await log.append(started(1));
    await log.load();
    await aws.coldServices().deployment.workspace('default').thread(thread).log('s').append(parked(2));
    expect(await log.load()).toMatchObject({ seq: 2, open: { run: 'r_1' }, parked: ['r_2'] });
  });

  test('large ones go to S3 by their bytes, and come back exactly', async () => {
    const aws = await deploy();
    const { store, log, createRun } = await openThread(aws);
    // Under DynamoDB's 400 KB in characters, which is what dynalite counts, but not in bytes.
    const wide = noise(300_000).replace(/./g, (letter) => String.fromCodePoint(0x4e00 + letter.charCodeAt(0)));
    const prompts = ['lone \ud800 half, \0 and 🙂', 'again '.repeat(100_000), wide];
    for (const [index, prompt] of prompts.entries()) {
      await log.append(started(index + 1, prompt));
      await createRun(`r${index}`, prompt);
      expect((await log.entry(index + 1)).prompt).toBe(prompt);
      expect((await (await store.runs.get(`r${index}`)).request()).prompt).toBe(prompt);
      expect(aws.bucket.objects.size).toBe(prompt === wide ? 2 : 0);
    }
    const bytes = (item) => Object.values(item).reduce((sum, value) => sum + (value.length ?? 8), 0);
    expect(Math.max(...(await aws.items()).map(bytes))).toBeLessThan(1024);
  });

  test('no item points at an object that S3 refused', async () => {
    const aws = await deploy();
    const { log } = await openThread(aws);
    aws.bucket.reset().rejects(new Error('SlowDown'));
    await expect(log.append(started(1, noise(100_000)))).rejects.toThrow('SlowDown');
    expect(await log.entry(1)).toBeUndefined();
  });

  test("a later release's format is refused by every kind of read", async () => {
    const aws = await deploy();
    const { store, log, createRun } = await openThread(aws);
    await createRun('r');
    await log.append(started(1));
    const later = { v: FORMAT + 1 };
    for (const item of await aws.items()) {
      await aws.real(new PutCommand({ TableName: aws.TableName, Item: { ...item, ...later } }));
    }
    const reads = [
      () => aws.workspace.threads.get('t'),
      () => all(store.runs.list()),
      () => log.load(),
      async () => parseWake(JSON.stringify(later)),
    ];
    for (const read of reads) await expect(read()).rejects.toThrow(/Deploy the newer release/);
  });
});
