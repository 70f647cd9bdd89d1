import { keepExamples } from '../../infra/local/examples/install.ts';
import { EXAMPLE_ROUTES } from '../../infra/local/examples/routes.ts';
import type { StackOptions } from '../../infra/local/stack.ts';
import { SubthreadClient } from '../../shared/client/index.ts';
import { startTestStack } from '../support/stack.ts';

/** A stack with the agents that `npm start` installs, and a client with its root key. */
export async function startExampleStack(options: Partial<StackOptions> = {}) {
  const stack = await startTestStack({ ...options, extraRoutes: [...EXAMPLE_ROUTES, ...(options.extraRoutes ?? [])] });
  const client = new SubthreadClient({ url: stack.url, key: stack.key });
  await keepExamples(client, stack.data);
  return { stack, client };
}
