import { SubthreadClient } from '../../shared/client/index.ts';
import { OFFLINE_MODEL } from '../../shared/contract/agents.ts';
import { curlLine, greeting } from '../local/examples/greeting.ts';
import { keepExamples } from '../local/examples/install.ts';
import { EXAMPLE_ROUTES } from '../local/examples/routes.ts';
import { createSignInCodes } from '../local/sign-in-code.ts';
import { StartError } from '../local/start-error.ts';
import { readFlags } from './flags.ts';

export const usage = `Usage: subthread dev [--port 4700] [--data .subthread] [--no-examples]

Runs the whole service on 127.0.0.1, with no AWS account.

  --port <number>   The port to serve on; 0 takes any free one (default: 4700)
  --data <folder>   Where data and generated keys are kept (default: .subthread)
  --no-examples     Do not install the example agents

SUBTHREAD_MODEL names the default model. Unset, it is offline/echo, which is not an LLM.`;

/** npm passes a signal only to the shell that runs its script. Some shells then die and leave their child running. */
function stopWithNpm(): void {
  if (!process.env.npm_lifecycle_event) return;
  const parent = process.ppid;
  setInterval(() => process.ppid !== parent && process.kill(process.pid, 'SIGTERM'), 250).unref();
}

export async function run(args: string[]): Promise<void> {
  const flags = readFlags(args, {
    port: { type: 'string', default: '4700' },
    data: { type: 'string', default: '.subthread' },
    'no-examples': { type: 'boolean', default: false },
  });
  const port = Number(flags.port);
  if (!/^\d+$/.test(flags.port) || port > 65_535) {
    throw new StartError(`--port must be a whole number from 0 to 65535, not "${flags.port}".`);
  }
  if (!flags.data) throw new StartError('--data must name a folder.');

  stopWithNpm();
  const { startStack } = await import('../local/stack.ts');
  const examples = !flags['no-examples'];
  const codes = createSignInCodes();
  let greeted = '';
  const stack = await startStack({
    port,
    data: flags.data,
    env: process.env,
    extraRoutes: [...EXAMPLE_ROUTES, codes.route],
    async prepare(starting) {
      const client = new SubthreadClient(starting);
      if (examples && (await keepExamples(client, starting.data))) greeted = `${await greeting(client)}\n`;
    },
  });
  const curl = examples && (await curlLine(new SubthreadClient(stack), stack.key));

  // Until here, and on a second signal, the default applies: the process ends at once, which the data survives.
  for (const signal of ['SIGINT', 'SIGTERM']) {
    process.once(signal, () => stack.stop().finally(() => process.exit()));
  }

  const { url, key, data, settings } = stack;
  const model = settings.models.default;
  const facts = {
    Console: `${url}/#code=${codes.issue(key)}`,
    URL: url,
    Key: key,
    Data: data,
    Model: model === OFFLINE_MODEL ? `${model} (not an LLM; set SUBTHREAD_MODEL to use one)` : model,
  };
  const rows = Object.entries(facts).map(([label, value]) => `  ${label.padEnd(9)}${value}\n`);
  console.log(`${greeted}Subthread is ready.\n\n${rows.join('')}${curl ? `\nTry:\n\n  ${curl}\n` : ''}`);
}
