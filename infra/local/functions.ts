import type { Logger } from '@aws-lambda-powertools/logger';
import { createApiHandler } from '../../functions/api/handler.ts';
import { createConsoleHandler } from '../../functions/console/handler.ts';
import { CONSOLE_PATHS } from '../../functions/console/routes.ts';
import { createJanitorHandler } from '../../functions/janitor/handler.ts';
import { createStreamHandler } from '../../functions/stream/handler.ts';
import { ROUTES } from '../../shared/contract/routes.ts';
import { gatewayPathOf } from '../../shared/http/grouped-routes.ts';
import type { Services } from '../../shared/runtime/services.ts';
import { bundleFolder, type FunctionName } from '../aws/bundles.ts';
import { TIMEOUT_SECONDS } from '../aws/timeouts.ts';
import type { GatewayRoute, Integration } from './gateway.ts';
import { createContext } from './lambda.ts';
import { type Loop, startLoop } from './loop.ts';
import { provideAwsLambda } from './response-stream.ts';

const JANITOR_REST_MS = 2_000;

/** Every route of the gateway, with the Lambda that serves it. */
export function createRoutes(servicesFor: (name: FunctionName) => Services): GatewayRoute[] {
  provideAwsLambda();
  const lambdas = {
    api: { name: 'api', buffered: createApiHandler(servicesFor('api')) },
    stream: { name: 'stream', streaming: createStreamHandler(servicesFor('stream')) },
    console: { name: 'console', streaming: createConsoleHandler(() => bundleFolder('console')) },
  } satisfies Record<string, Integration>;
  return [
    ...Object.values(ROUTES).map((route) => ({
      method: route.method,
      path: gatewayPathOf(route),
      integration: lambdas[route.via],
    })),
    ...CONSOLE_PATHS.map((path) => ({ method: 'GET', path, integration: lambdas.console })),
  ];
}

/** Stands in for the janitor's schedule. A pass that overruns is waited for, so that none overlap. */
export function startJanitor(services: Services, log: Pick<Logger, 'error'>): Loop {
  const handler = createJanitorHandler(services);
  return startLoop({
    pass: () => handler({}, createContext('janitor', TIMEOUT_SECONDS.janitor)),
    restMs: JANITOR_REST_MS,
    onError: (error) => log.error('The janitor failed', { error }),
  });
}
