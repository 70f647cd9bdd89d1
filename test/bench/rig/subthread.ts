import { createJanitorHandler } from '../../../functions/janitor/handler.ts';
import type { Clients } from '../../../shared/runtime/clients.ts';
import { createServices } from '../../../shared/runtime/services.ts';
import { startTestStack, type TestStack } from '../../support/stack.ts';
import { INSTRUCTIONS, type Setup } from './subjects.ts';

/** The agent `boss`, with `helper` attached as `shared` and as `isolated`. */
export async function hire({ call }: Pick<TestStack, 'call'>, helper: object = {}): Promise<void> {
  await call('PUT', '/v1/agents/boss', {});
  await call('PUT', '/v1/agents/helper', { instructions: INSTRUCTIONS, ...helper });
  for (const mode of ['isolated', 'shared']) {
    await call('PUT', `/v1/agents/boss/attachments/${mode}`, {
      target: 'helper',
      description: 'Works',
      sessionMode: mode,
    });
  }
}

/** With an idempotency key, and waiting for as long as the run takes. */
export async function delegate(
  { call }: Pick<TestStack, 'call'>,
  thread: string,
  prompt: string,
  attachment = 'shared',
  wait = 25,
): Promise<string> {
  const path = `/v1/threads/${thread}`;
  const headers = { 'Idempotency-Key': crypto.randomUUID() };
  const input = { parent: 'boss', attachment, prompt };
  let { body } = await call('POST', `${path}/delegations?wait=${wait}`, input, { headers });
  while (body.endedAt === null) ({ body } = await call('GET', `${path}/runs/${body.id}?wait=${wait}`));
  if (body.status !== 'completed') throw new Error(`The delegation did not complete: ${JSON.stringify(body)}`);
  return body.output;
}

/** The gateway, the poller and the handlers, with the lease and the rate limit that they have on AWS. */
export async function open({ model, dynamodb, s3, sqs, contextTokens, data }: Setup & { data: string }) {
  let calls: Record<string, number> = {};
  const tally =
    (next, { commandName }) =>
    (args) => {
      calls[commandName] = (calls[commandName] ?? 0) + 1;
      return next(args);
    };
  const watch = (clients: Clients) => {
    clients.sqs.middlewareStack.add(tally);
    const counted = clients.s3().then((client) => client.middlewareStack.add(tally));
    return { clients: { ...clients, s3: () => counted.then(clients.s3) } };
  };
  async function start(): Promise<TestStack> {
    const env = {
      SUBTHREAD_DYNAMODB_URL: dynamodb,
      SUBTHREAD_S3_URL: s3,
      SUBTHREAD_SQS_URL: sqs,
      SUBTHREAD_LEASE_SECONDS: '60',
      SUBTHREAD_OVERDUE_SECONDS: '120',
      SUBTHREAD_RATE_LIMIT: '30000',
      SUBTHREAD_MODEL: 'openai/instant',
      OPENAI_BASE_URL: model,
      OPENAI_API_KEY: 'none',
    };
    const started = await startTestStack({ data, env, overrides: watch });
    // Its passes belong to the idle bill.
    await started.janitor.pause();
    return started;
  }

  let stack = await start();
  if ((await stack.call('GET', '/v1/agents/boss/attachments/shared')).status === 404)
    await hire(stack, { contextTokens });
  return {
    hire: (helper: object) => hire(stack, helper),
    delegate: (session: string, prompt: string, attachment?: string, wait?: number) =>
      delegate(stack, session, prompt, attachment, wait),
    /** The functions' calls to SQS and S3 since the last time, by command. */
    takeCalls() {
      const taken = calls;
      calls = {};
      return taken;
    },
    /** New handlers, which have nothing in memory. */
    async restart() {
      await stack.stop();
      stack = await start();
    },
    async janitorPass() {
      await createJanitorHandler(createServices(stack.settings, { clients: stack.clients }))(
        {},
        { getRemainingTimeInMillis: () => 60_000 },
      );
    },
  };
}
