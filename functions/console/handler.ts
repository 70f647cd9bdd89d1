import type { Writable } from 'node:stream';
import type { APIGatewayProxyEvent } from 'aws-lambda';
import { serve } from './site.ts';

export type ConsoleHandler = (event: APIGatewayProxyEvent, stream: Writable) => Promise<void>;

/**
 * Serves the built console from `folder`, which is asked for at each request so that the API runs without a build.
 * It streams, so that its bytes need no base64. `bucketOrigin` is where files are kept, if not at the console's own origin.
 */
export function createConsoleHandler(folder: () => string, bucketOrigin?: string): ConsoleHandler {
  const handler: ConsoleHandler = async (event, stream) => {
    const { body, ...head } = await serve(folder(), event, bucketOrigin);
    const answer = awslambda.HttpResponseStream.from(stream, head);
    // Only a write sends the head; `end(body)` would not.
    answer.write(body);
    answer.end();
  };
  return awslambda.streamifyResponse(handler) as ConsoleHandler;
}
