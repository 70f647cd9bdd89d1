import '../support/setup.ts';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { type Run, SubthreadClient } from '../../shared/client/index.ts';
import { markdownTable } from '../bench/report/figure.ts';
import { mean } from '../bench/report/statistics.ts';
import { startTestStack } from '../support/stack.ts';
import { CACHE } from './rig/cache.ts';
import { SERVERS } from './rig/servers.ts';
import { MODEL } from './rig/weights.ts';
import { generateTasks, isRight, type Task } from './tasks.ts';

const USAGE = 'Usage: npm run bench:model -- [--tasks 40] [--seed 1] [--write]';
const PAGE = join(import.meta.dirname, '../../docs/reference/benchmarks.md');
const BLOCK = /(?<=<!-- bench:model -->\n).*?(?=<!-- \/bench -->)/s;

/** Each way to ask a follow-up: the attachment's mode, and what the caller writes before the question. */
const WAYS = {
  Shared: { mode: 'shared', recap: () => '' },
  Isolated: { mode: 'isolated', recap: () => '' },
  'Isolated, context repeated': {
    mode: 'isolated',
    recap: ({ prompt, output }: Run) => `${prompt}\nYou answered: ${output}\n\n`,
  },
};

interface Trial {
  task: Task;
  runs: [first: Run, followUp: Run];
  /** The tokens of each of the two prompts. */
  written: number[];
}

function readArguments() {
  try {
    const { values } = parseArgs({
      options: {
        tasks: { type: 'string', default: '40' },
        seed: { type: 'string', default: '1' },
        write: { type: 'boolean', default: false },
      },
    });
    if (!/^[1-9]\d*$/.test(values.tasks) || !/^\d+$/.test(values.seed)) {
      throw new Error('--tasks must be a whole number above 0, and --seed a whole number.');
    }
    return { count: Number(values.tasks), seed: Number(values.seed), write: values.write };
  } catch (error) {
    console.error(`${error.message}\n\n${USAGE}`);
    return process.exit(2);
  }
}

function report(trials: Trial[][]): string {
  const right = (step: 'first' | 'followUp', kind?: string) => (all: Trial[]) => {
    const some = all.filter(({ task }) => kind === undefined || task.kind === kind);
    const good = some.filter(({ task, runs }) => isRight(task[step], runs[step === 'first' ? 0 : 1].output ?? ''));
    return `${good.length} of ${some.length}`;
  };
  const perTask = (count: (trial: Trial) => number) => (all: Trial[]) => String(Math.round(mean(all.map(count))));
  const used = (field: string) => perTask(({ runs }) => runs[0].usage[field] + runs[1].usage[field]);
  const kinds = [...new Set(trials[0].map(({ task }) => task.kind))];
  const rows = {
    'First questions answered rightly': right('first'),
    '**Follow-ups answered rightly**': right('followUp'),
    ...Object.fromEntries(kinds.map((kind) => [`Follow-ups: ${kind.toLowerCase()}`, right('followUp', kind)])),
    "Caller's tokens, the follow-up": perTask(({ written }) => written[1]),
    "Caller's tokens, both prompts": perTask(({ written }) => written[0] + written[1]),
    "Model's input tokens": used('inputTokens'),
    "Of those, from the server's cache": used('cachedInputTokens'),
    "Model's output tokens": used('outputTokens'),
  };
  return markdownTable(
    ['', ...Object.keys(WAYS)],
    Object.entries(rows).map(([name, cell]) => [name, ...trials.map(cell)]),
  );
}

const { count, seed, write } = readArguments();
const tasks = await generateTasks(count, seed);
const server = await SERVERS['llama.cpp']({ window: 1_024 });
const stack = await startTestStack({
  env: { OPENAI_BASE_URL: `${server.url}/v1`, SUBTHREAD_MODEL: `openai/${MODEL}` },
});
const client = new SubthreadClient(stack);

async function countTokens({ prompt }: Run): Promise<number> {
  const response = await fetch(`${server.url}/tokenize`, { method: 'POST', body: JSON.stringify({ content: prompt }) });
  return (await response.json()).tokens.length;
}

async function attempt(task: Task, { mode, recap }: (typeof WAYS)[keyof typeof WAYS]): Promise<Trial> {
  const thread = crypto.randomUUID();
  const ask = async (prompt: string) => {
    const run = await client.delegate({ thread, parent: 'caller', attachment: mode, prompt });
    if (run.error) throw new Error(run.error.detail);
    return run;
  };
  const first = await ask(`${task.facts}\n\n${task.first.text}`);
  const followUp = await ask(recap(first) + task.followUp.text);
  return { task, runs: [first, followUp], written: [await countTokens(first), await countTokens(followUp)] };
}

try {
  await client.agents.put('caller', {});
  await client.agents.put('clerk', {
    instructions: 'Answer in one short sentence.',
    temperature: 0,
    limits: { maxOutputTokens: 60 },
  });
  for (const sessionMode of ['shared', 'isolated'] as const) {
    await client.attachments.put('caller', sessionMode, { target: 'clerk', description: 'A clerk.', sessionMode });
  }

  // One way runs all its tasks before the next starts, so that none finds another's prompt in the server's cache.
  const trials: Trial[][] = [];
  for (const [name, way] of Object.entries(WAYS)) {
    console.error(`Measuring: ${name} ...`);
    trials.push(await Array.fromAsync(tasks, (task) => attempt(task, way)));
  }
  await writeFile(join(CACHE, 'answers.json'), JSON.stringify(trials, null, 2));

  const block = `${report(trials)}\n\n${count} tasks from seed ${seed}. Tokens are means for one task.`;
  console.log(block);
  if (write) await writeFile(PAGE, (await readFile(PAGE, 'utf8')).replace(BLOCK, `\n${block}\n\n`));
} finally {
  await stack.stop();
  await server.close();
}
