import { type Clients, createClients } from '../../shared/runtime/clients.ts';
import { once } from '../../shared/runtime/once.ts';
import type { Settings } from '../../shared/runtime/settings.ts';

/** Handed to the clients and never put in the environment, where they would make Bedrock look set up. */
const CREDENTIALS = { accessKeyId: 'local', secretAccessKey: 'local' };

interface Client {
  middlewareStack: {
    add(middleware: <Args, Output>(next: (args: Args) => Output) => (args: Args) => Output): void;
  };
}

/**
 * Clients that refuse every call once `stopped` is aborted. A handler in this process cannot be killed as a Lambda
 * can; this way one that outlives its stack writes nothing more, there or in whatever takes over the ports.
 */
export function createEmulatorClients(settings: Settings, stopped: AbortSignal): Clients {
  // Without an endpoint, the SDK would send the call to AWS itself.
  const missing = (['dynamodb', 'sqs', 's3'] as const).find((service) => !settings.endpoints[service]);
  if (missing) throw new Error(`The settings name no emulator for ${missing}`);
  const clients = createClients(settings, CREDENTIALS);
  const fence = <Fenced extends Client>(client: Fenced): Fenced => {
    client.middlewareStack.add((next) => (args) => {
      stopped.throwIfAborted();
      return next(args);
    });
    return client;
  };
  return {
    ...clients,
    dynamodb: fence(clients.dynamodb),
    sqs: fence(clients.sqs),
    lambda: once(async () => fence(await clients.lambda())),
    events: once(async () => fence(await clients.events())),
    s3: once(async () => fence(await clients.s3())),
  };
}
