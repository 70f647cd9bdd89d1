import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { SubthreadClient } from '../../shared/client/index.ts';
import { parseJson } from '../../shared/contract/json.ts';
import { StartError } from '../local/start-error.ts';

const DEFAULT_URL = 'http://127.0.0.1:4700';

export const CONNECTION_FLAGS = {
  url: { type: 'string' },
  key: { type: 'string' },
  data: { type: 'string', default: '.subthread' },
  json: { type: 'boolean', default: false },
} as const;

export const CONNECTION_USAGE = `  --url <url>       The base URL (default: SUBTHREAD_URL, else ${DEFAULT_URL})
  --key <key>       The API key (default: SUBTHREAD_KEY, else the root key of a local stack)
  --data <folder>   The local stack's data folder, which holds its root key (default: .subthread)
  --json            Print JSON and nothing else`;

function localKey(data: string): string | undefined {
  try {
    return process.env.SUBTHREAD_ADMIN_KEY || readFileSync(join(data, 'admin-key'), 'utf8');
  } catch {
    return undefined;
  }
}

export function connect(flags: { url?: string; key?: string; data: string }): SubthreadClient {
  const url = flags.url ?? (process.env.SUBTHREAD_URL || DEFAULT_URL);
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) {
    throw new StartError(`"${url}" is no http or https URL; pass one such as --url ${DEFAULT_URL}.`);
  }
  // A local stack's root key never leaves this machine unasked.
  const local = ['127.0.0.1', 'localhost'].includes(new URL(url).hostname);
  const key = flags.key ?? (process.env.SUBTHREAD_KEY || (local ? localKey(flags.data) : undefined));
  if (key) return new SubthreadClient({ url, key, parse: parseJson });
  const orData = local ? ', or name the data folder of a running "subthread dev" with --data' : '';
  throw new StartError(`There is no API key for ${url}; set SUBTHREAD_KEY${orData}.`);
}
