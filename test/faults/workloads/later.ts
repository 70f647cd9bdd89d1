import type { Json } from '../../support/providers/types.ts';
import { liveThreads } from '../checks/index.ts';
import type { Life } from '../checks/lives.ts';
import type { Caller } from './caller.ts';
import type { Workload } from './scripted.ts';
import type { Task } from './tasks.ts';

/** The agent that gets a message, or `delegation`, and then the attachments that lead from there to the run's session. */
function pathTo(life: Life, run: Json): string[] | undefined {
  const { kind, mode, agent } = run.request;
  // An isolated session has one run, and what lies under it cannot be reached again.
  if (mode === 'isolated' || kind === 'reset') return undefined;
  if (mode === 'root') return [agent];
  const above = run.parentRun ? pathTo(life, life.runs.get(run.parentRun)) : ['delegation'];
  return above && [...above, run.attachment];
}

/** One run goes down a path through every session on it, so a path that another continues is left out. */
function longestPaths(life: Life): string[][] {
  const paths = [...new Set([...life.runs.values()].flatMap((run) => pathTo(life, run)?.join('/') ?? []))];
  return paths.filter((path) => !paths.some((other) => other.startsWith(`${path}/`))).map((path) => path.split('/'));
}

function taskAlong(caller: Caller, [tool, ...rest]: string[]): Task {
  const task = caller.task(tool ? [[{ tool, task: taskAlong(caller, rest) }]] : []);
  caller.world.seen.later.add(task.marker);
  return task;
}

/** Once all is over and nothing more goes wrong, sends one more run through each session that can be reached. */
export const laterRuns: Workload = async (caller, tenant) => {
  const { world } = caller;
  for (const life of liveThreads(world)) {
    const own = life.workspace === tenant.workspace ? tenant : caller;
    for (const [first, ...attachments] of longestPaths(life)) {
      // The users may have switched the attachment off, and the hasty agent leaves no time for a summary.
      if (attachments[0] === 'team' && first !== 'hasty' && world.seen.switched) {
        await own.request('patchAttachment', { agent: 'boss', attachment: 'team' }, { sessionMode: 'shared' });
      }
      if (first === 'hasty') await own.request('patchAgent', { agent: first }, { limits: { timeoutSeconds: 3_600 } });
      const order = first === 'delegation' ? { via: attachments.shift() } : { agent: first };
      await own.send(life.id, taskAlong(own, attachments), order);
    }
  }
};
