import { randomBytes } from 'node:crypto';
import { Logger } from '@aws-lambda-powertools/logger';
import { Deployment } from '../store/deployment.ts';
import { type Clients, createClients } from './clients.ts';
import { createSecrets, type Secrets } from './secrets.ts';
import type { Settings } from './settings.ts';

/** All that a handler is handed. Nothing else in it reads a clock, makes an id or builds a client. */
export interface Services {
  settings: Settings;
  deployment: Deployment;
  secrets: Secrets;
  /** Invokes the functions that tools name. */
  lambda: Clients['lambda'];
  /** Reaches the operator's event bus. */
  events: Clients['events'];
  /** For ids, never for prompts or keys. */
  log: Logger;
  /** Milliseconds since the epoch. Order never comes from it. */
  now(): number;
  /** 16 random hexadecimal digits. */
  randomId(): string;
}

export interface ServiceOverrides extends Partial<Pick<Services, 'log' | 'now' | 'randomId'>> {
  clients?: Clients;
}

export function createServices(settings: Settings, overrides: ServiceOverrides = {}): Services {
  const {
    clients = createClients(settings),
    log = new Logger({ serviceName: 'subthread', logLevel: settings.logLevel }),
    now = Date.now,
    randomId = () => randomBytes(8).toString('hex'),
  } = overrides;
  const deployment = new Deployment(clients, settings, { now, randomId });
  const { lambda, events } = clients;
  return { settings, deployment, secrets: createSecrets(clients), lambda, events, log, now, randomId };
}
