import { fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { bundleFunction } from '../../../infra/build/bundle.ts';
import type { Integration } from '../../../infra/local/gateway.ts';
import { ResponseStream } from '../../../infra/local/response-stream.ts';
import { ROOT } from '../../infra/template.ts';
import { offlineEnvironment } from '../../support/environment.ts';

/** Builds `functions/<name>/index.ts` as a deployment does, and returns its entry file. */
export async function bundle(name: string, folder: string): Promise<string> {
  await mkdir(folder);
  for (const file of await bundleFunction(ROOT, name)) await writeFile(join(folder, file.name), file.contents);
  return join(folder, 'index.mjs');
}

/** The api's or the stream's bundle in a process of its own, whose heap is limited as on a Lambda of that many MB. */
export async function startBundled(name: 'api' | 'stream', folder: string, memory: number, env: object) {
  const young = Math.floor(memory / 10);
  const child = fork(new URL('bundle-host.mjs', import.meta.url), [await bundle(name, join(folder, name))], {
    execArgv: [`--max-semi-space-size=${Math.floor(young / 2)}`, `--max-old-space-size=${memory - young}`],
    env: { ...offlineEnvironment(), ...env, AWS_LAMBDA_FUNCTION_MEMORY_SIZE: String(memory) },
    stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
  });
  const [port] = await once(child, 'message');
  const invoke = (event: unknown) => fetch(`http://127.0.0.1:${port}`, { method: 'POST', body: JSON.stringify(event) });
  const integrations: Record<string, Integration> = {
    api: { name, buffered: async (event) => (await invoke(event)).json() },
    stream: {
      name,
      async streaming(event, stream) {
        const { headers, body } = await invoke(event);
        const head = JSON.parse(decodeURIComponent(headers.get('head')));
        await pipeline(Readable.fromWeb(body), ResponseStream.from(stream, head));
      },
    },
  };
  return {
    integration: integrations[name],
    /** The most resident memory so far, in bytes. */
    peak: async () => 1024 * Number(/^VmHWM:\s*(\d+)/m.exec(await readFile(`/proc/${child.pid}/status`, 'utf8'))[1]),
    [Symbol.dispose]: () => void child.kill('SIGKILL'),
  };
}
