import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type AnswerInput, type PendingCall, SubthreadClient } from '../../shared/client/index.ts';
import { OFFLINE_MODEL } from '../../shared/contract/agents.ts';
import { visibleJson } from '../../shared/contract/waiting-note.ts';
import { keepExamples } from '../local/examples/install.ts';
import { EXAMPLE_ROUTES } from '../local/examples/routes.ts';
import { ORDER_NUMBER, promptOf, SCENES } from '../local/examples/scenes.ts';
import type { Stack } from '../local/stack.ts';
import { EXIT } from './exit.ts';
import { readFlags } from './flags.ts';
import { run as printTimeline } from './timeline.ts';

export const usage = `Usage: subthread demo

Runs the four examples on a stack of its own, prints each sub-agent's timeline, and keeps nothing.
In the last one it plays both the customer and the approver, so it needs no terminal.

SUBTHREAD_MODEL names the model. Unset, it is offline/echo, which is not an LLM.`;

function playPerson({ kind, name, input }: PendingCall): AnswerInput {
  const played = kind === 'approval' ? 'approves it' : `answers "${ORDER_NUMBER}"`;
  console.log(`The run pauses at ${name} ${visibleJson(input)}. The demo ${played}.\n`);
  return kind === 'approval' ? { approve: true } : { output: ORDER_NUMBER };
}

async function play({ url, key, data, settings }: Stack): Promise<void> {
  const client = new SubthreadClient({ url, key });
  const offline = settings.models.default === OFFLINE_MODEL;
  await keepExamples(client, data);
  console.log(
    `Model: ${settings.models.default}${offline ? ', which is not an LLM: "/call" lines tell it what to call' : ''}`,
  );

  for (const { thread, title, agent, attachment, lines } of SCENES) {
    console.log(`\n== ${title} ==\n`);
    for (const line of lines) {
      await client.sendMessage({ thread, agent, prompt: promptOf(line, { offline }) }, { onPending: playPerson });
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
    await printTimeline([thread, delegated ? attachment : agent, `--url=${url}`, `--key=${key}`]);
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
