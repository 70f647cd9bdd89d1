import { join } from 'node:path';
import { Logger } from '@aws-lambda-powertools/logger';
import { createWebhooksHandler } from '../../functions/webhooks/handler.ts';
import { createWorkerHandler } from '../../functions/worker/handler.ts';
import { ROUTES } from '../../shared/contract/routes.ts';
import { WEBHOOK_LIMITS } from '../../shared/contract/webhooks.ts';
import { type Clients, createS3Signer } from '../../shared/runtime/clients.ts';
import { parseHeaderKeys } from '../../shared/runtime/header-keys.ts';
import { once } from '../../shared/runtime/once.ts';
import { createServices, type ServiceOverrides, type Services } from '../../shared/runtime/services.ts';
import type { Environment, Settings } from '../../shared/runtime/settings.ts';
import type { FunctionName } from '../aws/bundles.ts';
import { TIMEOUT_SECONDS } from '../aws/timeouts.ts';
import { sizeWebhooks, sizeWorkers } from '../aws/worker-size.ts';
import { openDataFolder } from './data-folder.ts';
import { startDynalite } from './dynalite.ts';
import { createEmulatorClients } from './emulator-clients.ts';
import { startFauxqs } from './fauxqs.ts';
import { createRoutes, startJanitor } from './functions.ts';
import { type GatewayRoute, STARTING, startGateway } from './gateway.ts';
import { readLocalSettings, withEndpoints } from './local-settings.ts';
import type { Loop } from './loop.ts';
import { startPoller } from './poller.ts';
import { openQueue, type Queue } from './queue.ts';
import { gateReceives } from './receive-gate.ts';
import { createResources } from './resources.ts';
import { BUCKET_PATH, createSignedRequestHandler } from './signed-requests.ts';
import { isOrphan, startStagingExpiry } from './staging.ts';
import { startToolFunctions } from './tool-functions.ts';

export interface StackOptions {
  /** 0 takes any free port. */
  port: number;
  /** The data folder. */
  data: string;
  env: Environment;
  /** Serves everything under `/<stage>`, as a deployed API does. Default: no prefix. */
  stage?: string;
  /** How many sessions are worked at once. Default: 64. */
  workers?: number;
  /** Default: as on AWS. */
  workerTimeoutSeconds?: number;
  /** Called once for each function with clients of its own, to add SDK middleware or to replace its clock. */
  overrides?(clients: Clients, name: FunctionName): ServiceOverrides | undefined;
  /** Served beside the service's own. */
  extraRoutes?: GatewayRoute[];
  /** Runs while the API is served but `/health` still answers 503. */
  prepare?(stack: Stack): Promise<void>;
}

export interface Stack {
  /** With the stage, and no trailing slash. */
  url: string;
  /** The root key. */
  key: string;
  /** The data folder's absolute path. */
  data: string;
  settings: Settings;
  /** The poller's and the caller's; no function uses these. */
  clients: Clients;
  /** For receiving messages by hand while the poller is paused. */
  queue: Queue;
  poller: Loop;
  /** The poller of the queue of deliveries. */
  outbox: Loop;
  janitor: Loop;
  /** Abandons work in progress, as a crash would. The next start finishes it. */
  stop(): Promise<void>;
}

const NOT_READY: GatewayRoute = {
  method: ROUTES.health.method,
  path: ROUTES.health.path,
  integration: { name: 'health', buffered: async () => STARTING },
};

/** The whole service in this process: emulators, a gateway and a poller around the handlers that AWS runs. */
export async function startStack(options: StackOptions): Promise<Stack> {
  const { port, stage, workers = 64, workerTimeoutSeconds = TIMEOUT_SECONDS.worker } = options;
  const given = readLocalSettings(options.env);
  const log = new Logger({ serviceName: 'subthread', logLevel: given.logLevel });

  const stopped = new AbortController();
  const cleanups: (() => unknown)[] = [];
  const keep = <Part extends { close(): unknown }>(part: Part): Part => {
    cleanups.unshift(() => part.close());
    return part;
  };
  const stop = once(async () => {
    // Abandoned handlers now fail at their next call, which is no news.
    log.setLogLevel('SILENT');
    stopped.abort(new Error('The stack has stopped'));
    for (const cleanup of cleanups) await cleanup();
  });

  try {
    // The port comes first, so that a start refused for it leaves no folder behind.
    const gateway = keep(await startGateway({ port, stage, log, browserOrigins: given.browserOrigins }));
    const folder = keep(openDataFolder(options.data));
    const key = given.adminKey && 'value' in given.adminKey ? given.adminKey.value : folder.secret('admin-key');
    const encryptionKey = given.encryptionKey ?? { value: folder.secret('encryption-key') };
    if ('value' in encryptionKey) parseHeaderKeys(encryptionKey.value);

    const { dynamodb, sqs, s3, lambda, events } = given.endpoints;
    const hasModules = !lambda && given.toolFunctions.length > 0;
    const fauxqs = once(async () => keep(await startFauxqs(join(folder.path, 'sqs-s3'))));
    const connected = withEndpoints(given, {
      dynamodb: dynamodb ?? keep(await startDynalite(join(folder.path, 'dynamodb'), given.table)).url,
      sqs: sqs ?? (await fauxqs()).url,
      s3: s3 ?? (await fauxqs()).url,
      lambda: hasModules ? keep(await startToolFunctions(given.toolFunctions)).url : lambda,
      events,
    });
    const clients = createEmulatorClients(connected, stopped.signal);
    const address = await createResources(clients, connected);
    const settings: Settings = {
      ...connected,
      ...sizeWorkers(workers, given.sessionsPerWorker),
      queueUrl: address.url,
      outboxUrl: address.outbox.url,
      adminKey: { value: key },
      encryptionKey,
    };

    // The emulators' credentials are no secret, so links are signed with a key of this data folder's own.
    const secretAccessKey = folder.secret('signing-key');
    const signingKey = { region: settings.region, credentials: { accessKeyId: 'local', secretAccessKey } };
    const s3Signer: Clients['s3Signer'] = (baseUrl = gateway.url) =>
      createS3Signer({ ...signingKey, endpoint: baseUrl + BUCKET_PATH });
    const { deployment } = createServices(settings, { clients, log });
    const bucket = createSignedRequestHandler({
      s3: await clients.s3(),
      settings,
      key: signingKey,
      isOrphan: (objectKey) => isOrphan(deployment, objectKey),
    });
    keep({ close: startStagingExpiry(await clients.s3(), settings.bucket, log).pause });

    const servicesFor = (name: FunctionName, emulated = createEmulatorClients(settings, stopped.signal)): Services => {
      const own = { ...emulated, s3Signer };
      return createServices(settings, { clients: own, log, ...options.overrides?.(own, name) });
    };
    const routes = [...createRoutes(servicesFor), ...(options.extraRoutes ?? [])];
    const queue = openQueue(clients.sqs, address);
    const endLongPolls = sqs ? undefined : (await fauxqs()).endLongPolls;
    const workerClients = createEmulatorClients(settings, stopped.signal);
    const poller = startPoller({
      queue,
      handler: createWorkerHandler(servicesFor('worker', workerClients)),
      workers: settings.workerInvocations,
      ownReceives: gateReceives(workerClients.sqs),
      timeoutSeconds: workerTimeoutSeconds,
      endLongPolls,
      log,
    });
    keep({ close: poller.pause });
    const webhooksClients = createEmulatorClients(settings, stopped.signal);
    const outbox = startPoller({
      name: 'webhooks',
      queue: openQueue(clients.sqs, address.outbox),
      handler: createWebhooksHandler(servicesFor('webhooks', webhooksClients)),
      // A request that hangs costs only a socket here, so all of a workspace's receivers may hang at once.
      workers: sizeWebhooks(WEBHOOK_LIMITS.perWorkspace * WEBHOOK_LIMITS.slots).webhookInvocations,
      ownReceives: gateReceives(webhooksClients.sqs),
      receivers: 4,
      timeoutSeconds: TIMEOUT_SECONDS.webhooks,
      endLongPolls,
      log,
    });
    keep({ close: outbox.pause });
    const janitor = startJanitor(servicesFor('janitor'), log);
    keep({ close: janitor.pause });

    const stack: Stack = {
      url: gateway.url,
      key,
      data: folder.path,
      settings,
      clients,
      queue,
      poller,
      outbox,
      janitor,
      stop,
    };
    gateway.serve([NOT_READY, ...routes], bucket);
    await options.prepare?.(stack);
    gateway.serve(routes, bucket);
    // It was opened first, but must also close first: requests would otherwise fail as the rest goes.
    keep(gateway);
    return stack;
  } catch (error) {
    await stop();
    throw error;
  }
}
