import { LRUCache } from 'lru-cache';
import type { Clients } from './clients.ts';
import type { SecretSource } from './settings.ts';

/** A rotated secret is in use within this time. */
const CACHE_MS = 60_000;

export interface Secrets {
  /** `fresh` passes over the cache. */
  read(source: SecretSource, options?: { fresh?: boolean }): Promise<string>;
}

export function createSecrets(clients: Clients): Secrets {
  const cache = new LRUCache<string, string>({
    max: 16,
    ttl: CACHE_MS,
    fetchMethod: async (arn) => {
      const { GetSecretValueCommand } = await import('@aws-sdk/client-secrets-manager');
      const { SecretString } = await (await clients.secrets()).send(new GetSecretValueCommand({ SecretId: arn }));
      if (!SecretString) throw new Error(`The secret ${arn} holds no text`);
      return SecretString.trim();
    },
  });
  return {
    read: async (source, { fresh } = {}) =>
      'value' in source ? source.value : cache.forceFetch(source.arn, { forceRefresh: fresh }),
  };
}
