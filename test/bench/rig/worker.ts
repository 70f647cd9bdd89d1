import { startTestStack } from '../../support/stack.ts';

/** A stack that is sent no request, so that its process does nothing but work the shared queue. */
export async function open({ env, data }: { env: Record<string, string>; data: string }) {
  const stack = await startTestStack({ env, data });
  await stack.janitor.pause();
  return { pid: () => process.pid };
}
