/** Encrypts the credentials that the table holds: the headers of tools and endpoint agents, and runs' secrets. */
import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from 'node:crypto';
import { type RunSecrets, secretNamesIn } from '../contract/secrets.ts';
import type { Sealed, Target } from '../store/records.ts';
import type { ThreadRef } from '../store/thread-ref.ts';
import { parseHeaderKeys } from './header-keys.ts';
import type { Services } from './services.ts';

const CIPHER = 'aes-256-gcm';
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

type Values = Record<string, string>;

interface HeaderKey {
  /** Derived from the key, and tells nothing about it. */
  id: string;
  bytes: Buffer;
}

/** The deployment's keys. The first seals, and any opens. */
async function headerKeys(
  { settings, secrets }: Services,
  { fresh = false } = {},
): Promise<[HeaderKey, ...HeaderKey[]]> {
  if (!settings.encryptionKey) throw new Error('SUBTHREAD_ENCRYPTION_KEY is not set');
  const derive = (text: string): HeaderKey => ({
    id: Buffer.from(hkdfSync('sha256', text, '', 'subthread key id', 6)).toString('hex'),
    bytes: Buffer.from(hkdfSync('sha256', text, '', 'subthread headers', 32)),
  });
  const [first, ...rest] = parseHeaderKeys(await secrets.read(settings.encryptionKey, { fresh }));
  return [derive(first), ...rest.map(derive)];
}

/** The id of the key that seals from now on. It is read afresh, so a rotation shows at once. */
export async function currentKeyId(services: Services): Promise<string> {
  return (await headerKeys(services, { fresh: true }))[0].id;
}

/** `binding` says whose the values are. It is authenticated, so a sealed value that is copied elsewhere does not open. */
export async function seal(services: Services, binding: string[], values: Values): Promise<Sealed> {
  const [key] = await headerKeys(services);
  const nonce = randomBytes(NONCE_BYTES);
  const cipher = createCipheriv(CIPHER, key.bytes, nonce).setAAD(Buffer.from(JSON.stringify(binding)));
  const sealed = Buffer.concat([nonce, cipher.update(JSON.stringify(values)), cipher.final(), cipher.getAuthTag()]);
  return { keyId: key.id, sealed: sealed.toString('base64') };
}

function decrypt(key: HeaderKey, binding: string[], sealed: Buffer): Values | undefined {
  const decipher = createDecipheriv(CIPHER, key.bytes, sealed.subarray(0, NONCE_BYTES));
  decipher.setAAD(Buffer.from(JSON.stringify(binding))).setAuthTag(sealed.subarray(-TAG_BYTES));
  const opened = decipher.update(sealed.subarray(NONCE_BYTES, -TAG_BYTES));
  try {
    return JSON.parse(Buffer.concat([opened, decipher.final()]).toString());
  } catch {
    return undefined;
  }
}

/** Undefined if no key opens them for this `binding`. */
export async function open(
  services: Services,
  binding: string[],
  { keyId, sealed }: Sealed,
): Promise<Values | undefined> {
  // A value with no key id may be under any of the keys.
  const fits = ({ id }: HeaderKey): boolean => keyId === undefined || id === keyId;
  const cached = (await headerKeys(services)).filter(fits);
  // Another function may have learned of a new key before this one's cache has expired.
  const keys = cached.length > 0 ? cached : (await headerKeys(services, { fresh: true })).filter(fits);
  return keys.map((key) => decrypt(key, binding, Buffer.from(sealed, 'base64'))).find(Boolean);
}

/** Whose headers these are. */
export interface HeaderOwner {
  workspace: string;
  agent: string;
}

function headerBinding({ workspace, agent }: HeaderOwner, url: string): string[] {
  return [workspace, agent, new URL(url).origin];
}

export async function sealTarget(
  services: Services,
  owner: HeaderOwner,
  url: string,
  headers: Values,
): Promise<Target> {
  const names = Object.keys(headers);
  if (names.length === 0) return { url };
  const secrets = secretNamesIn(Object.values(headers));
  const sealed = await seal(services, headerBinding(owner, url), headers);
  return { url, headers: { names, ...sealed, ...(secrets.length > 0 && { secrets }) } };
}

/** Undefined if they were sealed under a key that the deployment no longer has, or for another owner or origin. */
export async function openHeaders(services: Services, owner: HeaderOwner, target: Target): Promise<Values | undefined> {
  return target.headers ? open(services, headerBinding(owner, target.url), target.headers) : {};
}

/** The target with its headers under the current key. Undefined if they do not open. */
export async function resealTarget<Stored extends Target>(
  services: Services,
  owner: HeaderOwner,
  target: Stored,
): Promise<Stored | undefined> {
  if (!target.headers) return target;
  const values = await openHeaders(services, owner, target);
  const sealed = values && (await seal(services, headerBinding(owner, target.url), values));
  return sealed && { ...target, headers: { ...target.headers, ...sealed } };
}

function runBinding({ workspace, inner }: ThreadRef, run: string): string[] {
  return ['secrets', workspace, inner, run];
}

export function sealSecrets(services: Services, thread: ThreadRef, run: string, secrets: RunSecrets): Promise<Sealed> {
  return seal(services, runBinding(thread, run), secrets);
}

export function openSecrets(
  services: Services,
  thread: ThreadRef,
  run: string,
  sealed: Sealed,
): Promise<RunSecrets | undefined> {
  return open(services, runBinding(thread, run), sealed);
}
