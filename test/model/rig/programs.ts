import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { CACHE } from './cache.ts';

export const run = promisify(execFile);

/** The conda-forge package of each program, at the version that the recordings were made with. */
const PACKAGES = {
  'llama-server': ['llama.cpp', '9222'],
  'llama-quantize': ['llama.cpp', '9222'],
  ollama: ['ollama', '0.24.0'],
};

function onPath(name: string): string | undefined {
  const folders = (process.env.PATH ?? '').split(delimiter);
  return folders.map((folder) => join(folder, name)).find((path) => existsSync(path));
}

/** The path of a program: the one on PATH, or else one that micromamba installs into the cache. */
export async function program(name: keyof typeof PACKAGES): Promise<string> {
  const [from, version] = PACKAGES[name];
  // Each package has an environment of its own. In a shared one, Ollama loads llama.cpp's libggml and crashes.
  const prefix = join(CACHE, 'programs', `${from}-${version}`);
  const path = onPath(name) ?? join(prefix, 'bin', name);
  if (existsSync(path)) return path;

  if (!onPath('micromamba')) {
    throw new Error(`${name} is not on PATH. Install ${from}, or install micromamba, which then fetches it.`);
  }
  console.error(`Installing ${from} ${version} with micromamba ...`);
  const spec = `${from}=${version}=cpu*`;
  await run('micromamba', ['create', '--yes', '--quiet', '--prefix', prefix, '--channel', 'conda-forge', spec]);
  return path;
}
