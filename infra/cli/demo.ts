import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { SubthreadClient } from '../../shared/client/index.ts';
import { OFFLINE_MODEL } from '../../shared/contract/agents.ts';
import { keepExamples } from '../local/examples/install.ts';
import { EXAMPLE_ROUTES } from '../local/examples/routes.ts';
import { promptOf, SCENES } from '../local/examples/scenes.ts';
import type { Stack } from '../local/stack.ts';
import { EXIT } from './exit.ts';
import { readFlags } from './flags.ts';
import { run as printTimeline } from './timeline.ts';

export const usage = `Usage: subthread demo

Runs the three examples on a stack of its own, prints each sub-agent's timeline, and keeps nothing.

SUBTHREAD_MODEL names the model. Unset, it is offline/echo, which is not an LLM.`;

async function play({ url, key, data, settings }: Stack): Promise<void> {
  const client = new SubthreadClient({ url, key });
  const offline = settings.models.default === OFFLINE_MODEL;
  await keepExamples(client, data);
  console.log(
    `Model: ${settings.models.default}${offline ? ', which is not an LLM: "/call" lines tell it what to call' : ''}`,
  );

  for (const { thread, title, attachment, lines } of SCENES) {
    console.log(`\n== ${title} ==\n`);
    for (const line of lines) {
      await client.sendMessage({ thread, agent: 'planner', prompt: promptOf(line, { offline }) });
    }
    const { items: runs } = await client.runs.list(thread).page();
    const short = runs.find(({ status }) => status !== 'completed');
    if (short) {
      console.error(
        `subthread: a run of "${short.agent}" ended ${short.status}: ${short.error?.detail ?? short.stopReason}`,
      );
      process.exitCode = EXIT.failed;
      return;
    }
    // A real model may answer without delegating; then its own session is all there is to show.
    const delegated = runs.some((run) => run.attachment === attachment);
    await printTimeline([thread, delegated ? attachment : 'planner', `--url=${url}`, `--key=${key}`]);
  }
}

export async function run(args: string[]): Promise<void> {
  readFlags(args, {});
  const { startStack } = await import('../local/stack.ts');
  const data = await mkdtemp(join(tmpdir(), 'subthread-demo-'));
  try {
    const stack = await startStack({ port: 0, data, env: process.env, extraRoutes: EXAMPLE_ROUTES });
    await play(stack).finally(stack.stop);
  } finally {
    await rm(data, { recursive: true, force: true });
  }
}
