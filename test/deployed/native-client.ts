// Loaded before AWS's runtime client, in place of its compiled part: three HTTP calls to Lambda's Runtime API.
import { once } from 'node:events';
import { Agent, request } from 'node:http';
import Module from 'node:module';
import { text } from 'node:stream/consumers';

// The compiled calls block. One socket keeps them in the same order.
const agent = new Agent({ keepAlive: true, maxSockets: 1 });

async function call(method: string, path: string, body?: string) {
  const url = `http://${process.env.AWS_LAMBDA_RUNTIME_API}/2018-06-01/runtime/invocation/${path}`;
  const [response] = await once(request(url, { method, agent }).end(body), 'response');
  return { headers: response.headers, bodyJson: await text(response) };
}

const client = {
  next: () => call('GET', 'next'),
  done: (id: string, body: string) => call('POST', `${id}/response`, body),
  error: (id: string, body: string) => call('POST', `${id}/error`, body),
};

const load = Module._load;
Module._load = (name, ...rest) => (name === './rapid-client.node' ? client : load(name, ...rest));
