import { isFinal } from '../../../shared/contract/runs.ts';
import type { Json } from '../../support/providers/types.ts';
import { checkSurfaced } from '../checks/pauses.ts';
import type { Answer } from '../checks/seen.ts';
import { PENDING_SECONDS } from './agents.ts';
import { type Caller, PATIENCE_MS } from './caller.ts';
import { markersIn } from './tasks.ts';

async function send(caller: Caller, thread: string, pending: Json, agree: boolean): Promise<void> {
  const { clock, seen } = caller.world;
  const { run, callId, kind, input } = pending;
  const body = kind === 'approval' ? { approve: agree } : { output: `Answer ${agree} to ${callId}` };
  const answer: Answer = { marker: markersIn(input.prompt)[0], body, sentAt: clock.now };
  seen.answers.push(answer);
  const reply = await caller.request('answerCall', { thread, run, callId }, body, { mayConflict: true });
  if (reply) answer.outcome = reply.code ?? 'taken';
}

/** Deals with one call as its task says. */
async function respond(caller: Caller, thread: string, pending: Json): Promise<void> {
  const { clock, random, tasks, lambdas } = caller.world;
  const { verdict = 'agree', ponderMs = 0 } = tasks.get(markersIn(pending.input.prompt)[0]);
  // Only the janitor ends a pause that nobody answers.
  if (verdict === 'ignore') return lambdas.startJanitor();
  await clock.sleep(ponderMs);
  const answers = { agree: [true], refuse: [false], race: [true, false, true] }[verdict];
  await Promise.all(
    answers.map((agree) => clock.sleep(random.between(0, 10)).then(() => send(caller, thread, pending, agree))),
  );
}

/** Reads a top-level run until it ends, and answers the calls that it shows as pending. */
export async function attend(caller: Caller, { thread, id }: Json): Promise<void> {
  const { world } = caller;
  const { clock, seen, lambdas } = world;
  const responses: Promise<void>[] = [];
  const began = clock.now;
  while (clock.now - began < PATIENCE_MS) {
    await clock.sleep(1_000 + (clock.now - began) / 4);
    const [askedAt, writes] = [clock.now, world.isIdle() ? world.writes : undefined];
    const run = await caller.request('getRun', { thread, run: id });
    if (!run || isFinal(run.status)) break;
    if (world.isIdle() && world.writes === writes) seen.violations.push(...checkSurfaced(world, run));

    for (const pending of run.pending) {
      const [marker] = markersIn(pending.input.prompt);
      if (!seen.pending.has(marker)) {
        seen.pending.set(marker, { ...pending, firstAt: clock.now });
        responses.push(respond(caller, thread, pending));
      }
      seen.pending.get(marker).lastAt = askedAt;
    }
    // A stall can outlast a pause before anyone has seen it.
    if (clock.now - began > PENDING_SECONDS * 1000) lambdas.startJanitor();
  }
  await Promise.all(responses);
}
