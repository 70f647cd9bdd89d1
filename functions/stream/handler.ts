import { executionModeStreamifyResponse } from '@middy/core/StreamifyResponse';
import { createHttpHandler, type HttpHandlers } from '../../shared/http/stack.ts';
import type { Services } from '../../shared/runtime/services.ts';
import { events } from './events/routes.ts';
import { mcp } from './mcp/routes.ts';
import { chat } from './openai/routes.ts';
import { context } from './reads/context.ts';
import { downloads } from './reads/downloads.ts';
import { exporting } from './reads/export.ts';
import { openApi } from './reads/openapi.ts';
import { timeline } from './reads/timeline.ts';
import { tree } from './reads/tree.ts';

/** Needs the global `awslambda`. */
export function createStreamHandler(services: Services): HttpHandlers['stream'] {
  const handlers = {
    ...openApi,
    ...tree,
    ...timeline,
    ...context,
    ...downloads,
    ...exporting,
    ...events,
    ...chat,
    ...mcp,
  };
  return createHttpHandler<'stream'>(services, handlers, { executionMode: executionModeStreamifyResponse });
}
