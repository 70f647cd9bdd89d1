import { randomBytes } from 'node:crypto';
import { SHAPES } from '../../../infra/aws/functions.ts';
import { startGateway } from '../../../infra/local/gateway.ts';
import { SubthreadClient } from '../../../shared/client/index.ts';
import { LIMITS } from '../../../shared/contract/limits.ts';
import { ROUTES } from '../../../shared/contract/routes.ts';
import { gatewayPathOf } from '../../../shared/http/grouped-routes.ts';
import { startProvider } from '../../support/providers/index.ts';
import { startTestStack } from '../../support/stack.ts';
import { atMost, type Figure, type Findings, MB } from '../report/figure.ts';
import { inOrder, range } from '../report/statistics.ts';
import { startBundled } from '../rig/bundled.ts';
import { temporaryFolder } from '../rig/folder.ts';

/** The most that an endpoint agent may answer, and many times what a model writes. */
const ANSWER_MIB = LIMITS.replyBytes / MB;

/** It hardly compresses, and its dash makes JavaScript keep every character in two bytes. */
const textOf = (bytes: number): string => `– ${randomBytes(bytes * 0.75 - 1024).toString('base64')}`;
const ask = (thread: string, attachment: string) => ({ thread, parent: 'boss', attachment, prompt: 'Go.' });

async function ordinary(client: SubthreadClient, times: number): Promise<void> {
  await inOrder(range(1, times), async (turn) => {
    await client.runs.start(ask(`small-${turn % 10}`, 'shared'), { wait: 25 });
    await client.delegate(ask('watched', 'shared'), { onEvent() {} });
  });
}

/** Each run's request is as large as one may be, and names the largest upload that an export holds. */
async function large(client: SubthreadClient, runs: number, downloadBytes: number): Promise<void> {
  const thread = 'large';
  const upload = (name: string, bytes: number) => client.files.upload(thread, { name, data: randomBytes(bytes) });
  const files = [{ name: 'inline.bin', data: randomBytes(2 * MB) }, await upload('exported.bin', LIMITS.replyBytes)];
  const prompt = textOf(LIMITS.promptBytes);
  const [run] = await inOrder(range(1, runs), () => client.delegate({ ...ask(thread, 'isolated'), prompt, files }));
  if (run.status !== 'completed') throw new Error(`A large run failed: ${run.error?.detail}`);
  const last = await client.delegate({ ...ask(thread, 'isolated'), files: [await upload('big.bin', downloadBytes)] });

  await client.runs.list(thread).all();
  await client.sessions.timeline(thread, run.session.id).all();
  await client.runs.context(thread, run.id);
  await Array.fromAsync(client.runs.events(thread, run.id));
  await client.files.download(thread, last.id, 'big.bin');
  await Array.fromAsync(client.threads.export(thread), ({ type }) => type);
}

export async function measure({ quick }: { quick: boolean }): Promise<Findings> {
  await using owned = new AsyncDisposableStack();
  const folder = owned.use(await temporaryFolder());
  const model = owned.adopt(await startProvider('anthropic', { record: false }), ({ close }) => close());
  const modelEnv = { SUBTHREAD_MODEL: model.model, ...model.env };
  const stack = owned.adopt(await startTestStack({ env: modelEnv }), ({ stop }) => stop());
  const { table, bucket, queueUrl, outboxUrl, endpoints, encryptionKey } = stack.settings;
  const env = {
    ...modelEnv,
    SUBTHREAD_TABLE: table,
    SUBTHREAD_BUCKET: bucket,
    SUBTHREAD_QUEUE_URL: queueUrl,
    SUBTHREAD_OUTBOX_URL: outboxUrl,
    SUBTHREAD_DYNAMODB_URL: endpoints.dynamodb,
    SUBTHREAD_SQS_URL: endpoints.sqs,
    SUBTHREAD_S3_URL: endpoints.s3,
    SUBTHREAD_ADMIN_KEY: stack.key,
    SUBTHREAD_ENCRYPTION_KEY: encryptionKey.value,
  };
  const functions = {
    api: owned.use(await startBundled('api', folder.path, SHAPES.api.memorySize, env)),
    stream: owned.use(await startBundled('stream', folder.path, SHAPES.stream.memorySize, env)),
  };
  const gateway = owned.adopt(await startGateway({ port: 0, log: console }), (one) => one.close());
  gateway.serve(
    Object.values(ROUTES).map((route) => ({
      ...route,
      path: gatewayPathOf(route),
      integration: functions[route.via].integration,
    })),
  );
  const client = new SubthreadClient({ url: gateway.url, key: stack.key });
  await client.agents.put('boss', {});
  await client.agents.put('helper', { contextTokens: 900_000 });
  for (const sessionMode of ['shared', 'isolated']) {
    await client.attachments.put('boss', sessionMode, { target: 'helper', description: 'd', sessionMode });
  }

  const figures: Figure[] = [];
  async function record(after: string): Promise<void> {
    for (const [name, { peak }] of Object.entries(functions)) {
      const limit = SHAPES[name].memorySize;
      figures.push(
        atMost(`Peak memory of the ${name} function, ${after}`, (await peak()) / MB, { limit, unit: ' MB' }),
      );
    }
  }
  await ordinary(client, quick ? 2 : 200);
  await record('in ordinary use');
  const reply = textOf(ANSWER_MIB * MB);
  model.reply = () => reply;
  await large(client, quick ? 4 : 12, quick ? 40 * MB : LIMITS.uploadBytes);
  await record(`with the largest requests and answers of ${ANSWER_MIB} MiB`);
  return { figures };
}
