import * as z from 'zod';
import { SettingsError } from './settings.ts';

const Key = z.string().trim().min(1);
const KeyList = z.tuple([Key], Key);

/** The header key's secret holds one key, or during a rotation a JSON list of keys, the newest first. */
export function parseHeaderKeys(text: string): [string, ...string[]] {
  if (!/^\s*\[.*\]\s*$/s.test(text)) return [text];
  try {
    return KeyList.parse(JSON.parse(text));
  } catch {
    // The parser's own message would quote a key.
    throw new SettingsError('The header key is no JSON list of keys; write it as ["new key", "old key"].');
  }
}
