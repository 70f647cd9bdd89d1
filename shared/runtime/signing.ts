/** Webhooks' secrets and signatures, as the Standard Webhooks specification has them. */
import { createHmac } from 'node:crypto';
import type { Sealed } from '../store/records.ts';
import type { SigningSecret } from '../store/webhooks.ts';
import { open, seal } from './sealing.ts';
import type { Services } from './services.ts';

const PREFIX = 'whsec_';

/** Whose secret this is. */
export interface SecretOwner {
  workspace: string;
  inner: string;
}

function binding({ workspace, inner }: SecretOwner): string[] {
  return ['webhook', workspace, inner];
}

/** 256 random bits. */
export function mintSecret({ randomId }: Services): string {
  return PREFIX + Buffer.from(Array.from({ length: 4 }, randomId).join(''), 'hex').toString('base64');
}

export function sealSecret(services: Services, owner: SecretOwner, secret: string): Promise<Sealed> {
  return seal(services, binding(owner), { secret });
}

/** Undefined if it was sealed under a key that the deployment no longer has. */
export async function openSecret(services: Services, owner: SecretOwner, sealed: Sealed): Promise<string | undefined> {
  return (await open(services, binding(owner), sealed))?.secret;
}

export function unexpired(secrets: SigningSecret[], now: number): SigningSecret[] {
  return secrets.filter(({ expiresAt }) => expiresAt === undefined || expiresAt > now);
}

/** The headers that prove a body's origin, with one signature for each secret. */
export function signedHeaders(secrets: string[], id: string, now: number, body: string): Record<string, string> {
  const seconds = String(Math.floor(now / 1000));
  const signatures = secrets.map((secret) => {
    const key = Buffer.from(secret.slice(PREFIX.length), 'base64');
    return `v1,${createHmac('sha256', key).update(`${id}.${seconds}.${body}`).digest('base64')}`;
  });
  return { 'webhook-id': id, 'webhook-timestamp': seconds, 'webhook-signature': signatures.join(' ') };
}
