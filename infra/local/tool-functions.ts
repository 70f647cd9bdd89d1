import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import type { Settings } from '../../shared/runtime/settings.ts';
import { type Listening, listen, refuseBrowsers } from './loopback.ts';
import { ModuleFunction } from './module-function.ts';
import { StartError } from './start-error.ts';

const INVOKE = /^\/2015-03-31\/functions\/([^/]+)\/invocations$/;

/** Lambda's limit on an event, and on a result. */
const PAYLOAD_BYTES = 6 * 1024 * 1024;

const TOO_LARGE = {
  errorType: 'Function.ResponseSizeTooLarge',
  errorMessage: `The result is over the ${PAYLOAD_BYTES} bytes that Lambda allows.`,
};

/**
 * Serves Lambda's Invoke call on loopback, so that the worker reaches a local module as it reaches a function on AWS.
 * A module's path stands where a function's ARN would.
 */
export async function startToolFunctions(listed: Settings['toolFunctions']): Promise<Listening> {
  const functions = new Map<string, ModuleFunction>();
  const closeAll = (): Promise<unknown> => Promise.all([...functions.values()].map((module) => module.close()));

  for (const { name, target } of listed) {
    const module = target && (functions.get(target) ?? new ModuleFunction(name, target));
    if (module) functions.set(target, module);
    const cause = module ? await module.whyUnusable() : 'no module is named';
    if (!cause) continue;
    await closeAll();
    throw new StartError(
      `SUBTHREAD_TOOL_FUNCTIONS: "${name}" cannot be loaded (${cause}); write ${name}=./file.mjs, for a module that exports "handler".`,
    );
  }

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<unknown> {
    const refuse = (status: number, type: string): unknown =>
      response.writeHead(status, { 'X-Amzn-ErrorType': type }).end('{}');
    const module = functions.get(decodeURIComponent(INVOKE.exec(request.url ?? '')?.[1] ?? ''));
    const event = await text(request);
    if (!module) return refuse(404, 'ResourceNotFoundException');
    if (Buffer.byteLength(event) > PAYLOAD_BYTES) return refuse(413, 'RequestTooLargeException');

    const { result = '', error } = await module.invoke(event);
    const failure = Buffer.byteLength(result) > PAYLOAD_BYTES ? TOO_LARGE : error;
    if (failure) response.setHeader('X-Amz-Function-Error', 'Unhandled');
    return response.end(failure ? JSON.stringify(failure) : result);
  }

  const server = createServer((request, response) => void serve(request, response).catch(() => response.destroy()));
  refuseBrowsers(server);
  const { url, close } = await listen(server);
  return { url, close: () => closeAll().then(close) };
}
