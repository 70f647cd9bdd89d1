import { isFinal } from '../../../shared/contract/runs.ts';
import type { Item } from '../sim/table.ts';
import { secretOf } from '../workloads/agents.ts';
import { type Life, lineOf, markerOf } from './lives.ts';
import type { Violations } from './logs.ts';
import type { Seen } from './seen.ts';

/** Judged at each write, so that no crash could find a final run with its secrets. */
export function* checkErased(item: Item | undefined): Violations {
  if (item?.secrets && isFinal(item.status)) yield `secret kept: ${item.sk} is ${item.status}`;
}

/** Each call brought the secret of its own tree, and none of the replies that quoted it was stored so. */
export function* checkSecrets(life: Life, { calls }: Seen): Violations {
  for (const { run, token } of calls.filter((call) => life.runs.has(call.run))) {
    const own = secretOf(life.workspace, markerOf(lineOf(life, life.runs.get(run)).at(-1)));
    if (token !== own) yield `wrong secret: ${run} sent ${token}, and its tree has ${own}`;
  }
  const [shown] = /secret-m\d+/.exec(JSON.stringify([[...life.runs.values()], [...life.logs.values()]])) ?? [];
  if (shown) yield `secret stored: ${shown} in the thread ${life.id}`;
}
