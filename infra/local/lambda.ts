import { randomUUID } from 'node:crypto';
import { totalmem } from 'node:os';
import type { Context } from 'aws-lambda';

export const ACCOUNT = '000000000000';

/** The context of an invocation that starts now. */
export function createContext(functionName: string, timeoutSeconds: number): Context {
  const deadline = performance.now() + timeoutSeconds * 1000;
  // The cast leaves out done, fail and succeed, which Node 24's runtime no longer has.
  return {
    functionName,
    functionVersion: '$LATEST',
    invokedFunctionArn: `arn:aws:lambda:local:${ACCOUNT}:function:${functionName}`,
    // All functions share this process, with the emulators.
    memoryLimitInMB: String(Math.floor(totalmem() / 2 ** 20)),
    awsRequestId: randomUUID(),
    logGroupName: `/aws/lambda/${functionName}`,
    logStreamName: 'local',
    callbackWaitsForEmptyEventLoop: true,
    getRemainingTimeInMillis: () => Math.max(0, Math.floor(deadline - performance.now())),
  } as Context;
}

/** Gives up on `handler` at its timeout. Unlike a Lambda it is not killed: only its result is lost. */
export async function invoke<Result>(
  functionName: string,
  timeoutSeconds: number,
  handler: (context: Context) => Result | Promise<Result>,
): Promise<Result> {
  let timer: NodeJS.Timeout | undefined;
  const timeout = new Promise<never>((_, reject) => {
    const expire = (): void => reject(new Error(`${functionName} timed out after ${timeoutSeconds} s`));
    timer = setTimeout(expire, timeoutSeconds * 1000).unref();
  });
  try {
    return await Promise.race([handler(createContext(functionName, timeoutSeconds)), timeout]);
  } finally {
    clearTimeout(timer);
  }
}
