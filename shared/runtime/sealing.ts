import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from 'node:crypto';
import type { Target } from '../store/records.ts';
import type { Services } from './services.ts';

const CIPHER = 'aes-256-gcm';
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

/** Whose headers these are. With the URL's origin it is authenticated, so a sealed value opens nowhere else. */
export interface HeaderOwner {
  workspace: string;
  agent: string;
}

function binding({ workspace, agent }: HeaderOwner, url: string): Buffer {
  return Buffer.from(JSON.stringify([workspace, agent, new URL(url).origin]));
}

async function deploymentKey({ settings, secrets }: Services): Promise<Buffer> {
  if (!settings.encryptionKey) throw new Error('SUBTHREAD_ENCRYPTION_KEY is not set');
  return Buffer.from(hkdfSync('sha256', await secrets.read(settings.encryptionKey), '', 'subthread headers', 32));
}

export async function sealTarget(
  services: Services,
  owner: HeaderOwner,
  url: string,
  headers: Record<string, string>,
): Promise<Target> {
  const names = Object.keys(headers);
  if (names.length === 0) return { url };
  const nonce = randomBytes(NONCE_BYTES);
  const cipher = createCipheriv(CIPHER, await deploymentKey(services), nonce).setAAD(binding(owner, url));
  const sealed = Buffer.concat([nonce, cipher.update(JSON.stringify(headers)), cipher.final(), cipher.getAuthTag()]);
  return { url, headers: { names, sealed: sealed.toString('base64') } };
}

/** Undefined if they were sealed under another deployment key, or for another owner or origin. */
export async function openHeaders(
  services: Services,
  owner: HeaderOwner,
  { url, headers }: Target,
): Promise<Record<string, string> | undefined> {
  if (!headers) return {};
  const sealed = Buffer.from(headers.sealed, 'base64');
  const decipher = createDecipheriv(CIPHER, await deploymentKey(services), sealed.subarray(0, NONCE_BYTES));
  decipher.setAAD(binding(owner, url)).setAuthTag(sealed.subarray(-TAG_BYTES));
  const opened = decipher.update(sealed.subarray(NONCE_BYTES, -TAG_BYTES));
  try {
    return JSON.parse(Buffer.concat([opened, decipher.final()]).toString());
  } catch {
    return undefined;
  }
}
