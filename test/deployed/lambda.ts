import { realpath } from 'node:fs/promises';
import type { IncomingMessage } from 'node:http';
import { json } from 'node:stream/consumers';
import { ResponseStream } from '../../infra/local/response-stream.ts';
import type { Json } from '../infra/template.ts';
import { type Sandbox, startSandbox } from './sandbox.ts';

export type Lambda = Awaited<ReturnType<typeof startLambda>>;

/** In a streamed answer, the status and headers come first as JSON, and eight zero bytes part them from the body. */
const END_OF_HEAD = Buffer.alloc(8);

const isStreamed = ({ headers }: IncomingMessage) => headers['lambda-runtime-function-response-mode'] === 'streaming';

async function readBuffered(answer: IncomingMessage): Promise<Json> {
  if (isStreamed(answer)) throw new Error('The function streams, and its caller wants a buffered answer');
  return json(answer);
}

async function relayStream(answer: IncomingMessage, stream: ResponseStream) {
  if (!isStreamed(answer)) throw new Error('The function does not stream');
  let head = Buffer.alloc(0);
  for await (const chunk of answer) {
    if (!head) stream.write(chunk);
    else {
      head = Buffer.concat([head, chunk]);
      const end = head.indexOf(END_OF_HEAD);
      if (end < 0) continue;
      ResponseStream.from(stream, JSON.parse(head.toString('utf8', 0, end))).write(head.subarray(end + 8));
      head = undefined;
    }
  }
  stream.end();
}

/** A template's function. Each sandbox serves one invocation at a time, and another is started when none is free. */
export async function startLambda(resource: Json, asset: string, env: Record<string, string>) {
  const outputs: string[] = [];
  const all: Promise<Sandbox>[] = [];
  const folder = await realpath(asset);
  function start() {
    const at = outputs.push('') - 1;
    const onOutput = (text: string) => {
      outputs[at] += text;
    };
    all.push(startSandbox({ resource, folder, env, onOutput }));
    return all[at];
  }
  const free = [await start()];

  async function invoke<Result>(event: unknown, read: (answer: IncomingMessage) => Promise<Result>) {
    const sandbox = free.pop() ?? (await start());
    try {
      return await sandbox.invoke(event, read);
    } finally {
      free.push(sandbox);
    }
  }

  return {
    output: () => outputs.join(''),
    invoke: (event: unknown) => invoke(event, readBuffered),
    stream: (event: unknown, stream: ResponseStream) => invoke(event, (answer) => relayStream(answer, stream)),
    close: () => Promise.all(all.map(async (sandbox) => (await sandbox).close())),
  };
}
