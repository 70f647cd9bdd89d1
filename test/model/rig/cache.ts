import { existsSync } from 'node:fs';
import { mkdir, rename } from 'node:fs/promises';
import { dirname, join } from 'node:path';

/** Holds the programs, the weights and the servers' own files. Git ignores it, and it is safe to delete. */
export const CACHE = join(import.meta.dirname, '../../../.models');

/** The path of a file in the cache. `make` writes under another name, so an interrupted run leaves no half file. */
export async function cached(name: string, make: (draft: string) => Promise<unknown>): Promise<string> {
  const path = join(CACHE, name);
  if (existsSync(path)) return path;
  await mkdir(dirname(path), { recursive: true });
  await make(`${path}.part`);
  await rename(`${path}.part`, path);
  return path;
}
