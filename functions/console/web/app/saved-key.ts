import { createValue } from './value.ts';

/** The API is where the page is, stage included. */
export const API_URL = location.origin + location.pathname.replace(/\/+$/, '');

/** Two deployments may share an origin under different paths. */
const KEY = `subthread.key ${API_URL}`;

/**
 * The time of the device's last sign-out. A tab copies it when it signs in, and its key holds only while the two agree.
 * So a sign-out also reaches a tab that was asleep or closed at the time.
 */
const SIGNED_OUT = `subthread.signed-out ${API_URL}`;

function readKey(): string | null {
  if (sessionStorage.getItem(SIGNED_OUT) !== localStorage.getItem(SIGNED_OUT)) sessionStorage.removeItem(KEY);
  return sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY);
}

/** `refused`: there is no key because the service has just turned it down. */
export const savedKey = createValue<{ key: string | null; refused?: boolean }>({ key: readKey() });

export function saveKey(key: string, where: Storage): void {
  const signedOut = localStorage.getItem(SIGNED_OUT);
  if (signedOut) sessionStorage.setItem(SIGNED_OUT, signedOut);
  else sessionStorage.removeItem(SIGNED_OUT);
  where.setItem(KEY, key);
  savedKey.set({ key });
}

/** Signs out every tab. */
export function signOut(): void {
  sessionStorage.removeItem(KEY);
  localStorage.setItem(SIGNED_OUT, String(Date.now()));
  localStorage.removeItem(KEY);
  savedKey.set({ key: null });
}

/** Forgets a key that no longer works, and no other. */
export function dropKey(key: string): void {
  for (const storage of [sessionStorage, localStorage]) if (storage.getItem(KEY) === key) storage.removeItem(KEY);
  if (savedKey.get().key === key) savedKey.set({ key: null, refused: true });
}

export function followOtherTabs(): void {
  const follow = (): void => savedKey.set({ key: readKey() });
  addEventListener('storage', ({ key }) => [KEY, SIGNED_OUT, null].includes(key) && follow());
  addEventListener('pageshow', ({ persisted }) => persisted && follow());
}
