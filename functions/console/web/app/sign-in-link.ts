import { SIGN_IN_PATH } from '../../routes.ts';
import { codeOf, connect } from './access.ts';
import { API_URL, saveKey } from './saved-key.ts';
import { createValue } from './value.ts';

export const linkState = createValue<'none' | 'checking' | 'refused'>('none');

async function redeem(code: string): Promise<string | undefined> {
  const response = await fetch(API_URL + SIGN_IN_PATH, { method: 'POST', body: code });
  return response.ok ? (await response.json()).key : undefined;
}

/** A key is not refused because the service is down: the page then says so, and tries again. */
async function unlessRefused(key: string): Promise<string | undefined> {
  const code = await connect(key)
    .me()
    .then(() => undefined, codeOf);
  return code === 'unauthorized' || code === 'invalid_options' ? undefined : key;
}

/**
 * `#key=…` holds a key, and `#code=…` a single-use code for one. Either signs in this tab only, and only once it has
 * proved good, so that no link can replace or erase the key that is kept on the device.
 */
export async function followSignInLink(): Promise<void> {
  // In a query "+" means a space, but here it is a character of the key.
  const [[kind, value] = []] = new URLSearchParams(location.hash.slice(1).replaceAll('+', '%2B'));
  if (!value || (kind !== 'key' && kind !== 'code')) return;
  history.replaceState(null, '', '#/agents');
  linkState.set('checking');
  const key = await (kind === 'key' ? unlessRefused(value) : redeem(value).catch(() => undefined));
  if (key) saveKey(key, sessionStorage);
  linkState.set(key ? 'none' : 'refused');
}
