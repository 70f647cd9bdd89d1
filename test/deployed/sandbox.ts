import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { listen } from '../../infra/local/loopback.ts';
import type { Json } from '../infra/template.ts';

const CLIENT = join(import.meta.dirname, 'node_modules/aws-lambda-ric/index.mjs');
const NATIVE_CLIENT = join(import.meta.dirname, 'native-client.ts');

export interface Deployed {
  /** The function, from the template. */
  resource: Json;
  /** The real path of its asset. */
  folder: string;
  env: Record<string, string>;
  onOutput(text: string): void;
}

export type Sandbox = Awaited<ReturnType<typeof startSandbox>>;

/**
 * One of Lambda's execution environments: AWS's own runtime client with a function's asset, in a process that may read
 * no other folder, and the Runtime API that it calls. As on Lambda, the process is frozen between invocations.
 */
export async function startSandbox({ resource, folder, env, onOutput }: Deployed) {
  const calls = new EventEmitter();
  const server = createServer((request, response) => calls.emit(request.url.split('/').at(-1), request, response));
  const api = await listen(Object.assign(server, { requestTimeout: 0, keepAliveTimeout: 0 }), { port: 0 });

  const readable = [folder, import.meta.dirname].map((path) => `--allow-fs-read=${path}`);
  const child = spawn(process.execPath, ['--permission', ...readable, '--import', NATIVE_CLIENT, CLIENT], {
    cwd: folder,
    env: {
      ...env,
      _HANDLER: resource.Handler,
      LAMBDA_TASK_ROOT: folder,
      AWS_LAMBDA_RUNTIME_API: new URL(api.url).host,
      AWS_LAMBDA_FUNCTION_NAME: resource.id,
      AWS_LAMBDA_FUNCTION_VERSION: '$LATEST',
      AWS_LAMBDA_FUNCTION_MEMORY_SIZE: String(resource.MemorySize),
      AWS_LAMBDA_LOG_GROUP_NAME: resource.id,
      AWS_LAMBDA_LOG_STREAM_NAME: randomUUID(),
    },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding('utf8').on('data', (text) => {
      output += text;
      onOutput(text);
    });
  }
  const closed = once(child, 'close');
  const orDeath = <Value>(waiting: Promise<Value>) =>
    Promise.race([waiting, closed.then(() => Promise.reject(new Error(`${resource.id} ended:\n${output}`)))]);

  /** An invocation is over when the runtime asks for the next one. */
  async function freezeAtNext() {
    const [, response] = await orDeath(once(calls, 'next'));
    child.kill('SIGSTOP');
    return response;
  }
  let next = await freezeAtNext();

  return {
    /** `read` is given the runtime's answer while it is being sent. */
    async invoke<Result>(event: unknown, read: (answer: IncomingMessage) => Promise<Result>): Promise<Result> {
      const finished = new AbortController();
      const posted = (kind: string) =>
        once(calls, kind, finished).then(([request, response]) => ({ request, response }));
      const answered = Promise.race([posted('response'), posted('error')]);
      const asked = next;
      const frozen = freezeAtNext();
      frozen.catch(() => {});
      child.kill('SIGCONT');
      asked.writeHead(200, {
        'Lambda-Runtime-Aws-Request-Id': randomUUID(),
        'Lambda-Runtime-Deadline-Ms': Date.now() + resource.Timeout * 1000,
        'Lambda-Runtime-Invoked-Function-Arn': `arn:aws:lambda:us-east-1:000000000000:function:${resource.id}`,
      });
      asked.end(JSON.stringify(event));

      const { request, response } = await orDeath(answered).finally(() => finished.abort());
      try {
        if (request.url.endsWith('/error')) throw new Error(`${resource.id} failed: ${await buffer(request)}`);
        const result = await read(request);
        const failure = request.trailers['lambda-runtime-function-error-body'];
        if (failure) throw new Error(`${resource.id} failed in mid-stream: ${atob(failure)}`);
        return result;
      } finally {
        response.writeHead(202).end();
        next = await frozen;
      }
    },
    async close() {
      child.kill('SIGKILL');
      await closed;
      await api.close();
    },
  };
}
