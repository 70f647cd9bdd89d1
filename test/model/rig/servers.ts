import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { listen } from '../../../infra/local/loopback.ts';
import { CACHE } from './cache.ts';
import { program, run } from './programs.ts';
import { MODEL, weights } from './weights.ts';

export interface ModelServer {
  url: string;
  version: string;
  close(): Promise<void>;
}

export interface ServerOptions {
  /** The context window, in tokens. */
  window: number;
}

/** The other half of the cores is left to the stack. */
const THREADS = Math.ceil(availableParallelism() / 2);
const HOME = join(CACHE, 'home');

/** On Ollama, the same weights under a template that has no place for tools. */
export const MODEL_WITHOUT_TOOLS = 'localhost/test/no-tools';

async function freeUrl(): Promise<URL> {
  const { url, close } = await listen(createServer());
  await close();
  return new URL(url);
}

/** Starts a server and waits until `readyUrl` answers. It inherits no variable, so a user's own set-up is untouched. */
async function launch(path: string, args: string[], readyUrl: URL, env = {}): Promise<() => Promise<void>> {
  await mkdir(HOME, { recursive: true });
  const child = spawn(path, args, { env: { HOME, ...env }, stdio: ['ignore', 'ignore', 'pipe'] });
  const exited = once(child, 'exit');
  const kill = () => child.kill();
  process.once('exit', kill);
  let said = '';
  child.stderr.setEncoding('utf8').on('data', (text) => {
    said = (said + text).slice(-2_000);
  });
  const isReady = () =>
    fetch(readyUrl).then(
      (response) => response.ok,
      () => false,
    );
  while (!(await isReady())) {
    if (await Promise.race([exited, sleep(100)])) throw new Error(`${path} did not start:\n${said}`);
  }
  return async () => {
    process.off('exit', kill);
    kill();
    await exited;
  };
}

async function startLlamaCpp({ window }: ServerOptions): Promise<ModelServer> {
  const [path, model, url] = [await program('llama-server'), await weights(), await freeUrl()];
  const options = {
    model,
    alias: MODEL,
    host: url.hostname,
    port: url.port,
    threads: THREADS,
    'ctx-size': window,
    temp: 0,
    // With one slot and no cache beside it, only the request before can serve as a cached prefix.
    parallel: 1,
    'cache-ram': 0,
  };
  const args = Object.entries(options).flatMap(([name, value]) => [`--${name}`, String(value)]);
  const close = await launch(path, [...args, '--jinja', '--offline', '--no-webui'], new URL('/health', url));
  const { build_info: version } = await (await fetch(new URL('/props', url))).json();
  return { url: url.origin, version, close };
}

async function startOllama({ window }: ServerOptions): Promise<ModelServer> {
  const [path, model, url] = [await program('ollama'), await weights(), await freeUrl()];
  const env = { HOME, OLLAMA_HOST: url.host, OLLAMA_CONTEXT_LENGTH: String(window), OLLAMA_NO_CLOUD: '1' };
  const close = await launch(path, ['serve'], url, env);
  const create = async (name: string, ...lines: string[]) => {
    const file = join(HOME, 'Modelfile');
    await writeFile(file, lines.join('\n'));
    await run(path, ['create', name, '--file', file], { env });
  };
  const template = await readFile(join(import.meta.dirname, 'granite.gotmpl'), 'utf8');
  // With `top_k 1` the likeliest token is always picked, also in summaries, for which no temperature is sent.
  await create(
    MODEL,
    `FROM "${model}"`,
    `TEMPLATE """${template.trimEnd()}"""`,
    `PARAMETER num_thread ${THREADS}`,
    'PARAMETER top_k 1',
  );
  await create(MODEL_WITHOUT_TOOLS, `FROM ${MODEL}`, 'TEMPLATE {{ .Prompt }}');
  const { version } = await (await fetch(new URL('/api/version', url))).json();
  return { url: url.origin, version, close };
}

export const SERVERS = { 'llama.cpp': startLlamaCpp, ollama: startOllama };

export type ServerName = keyof typeof SERVERS;
