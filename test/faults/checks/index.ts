import { isDeepStrictEqual } from 'node:util';
import { isFinal } from '../../../shared/contract/runs.ts';
import { running } from '../sim/clock.ts';
import type { Invocation } from '../sim/lambdas.ts';
import type { Item } from '../sim/table.ts';
import type { World } from '../sim/world.ts';
import { markersIn } from '../workloads/tasks.ts';
import { checkEvents } from './events.ts';
import { isLiveThread, type Life, markerOf, readLife, unpack } from './lives.ts';
import { checkLogs, type Violations } from './logs.ts';
import { checkMemory } from './memory.ts';
import { checkFinished, checkOutcomes } from './outcomes.ts';
import { checkErasedOwners } from './owners.ts';
import { checkPauses } from './pauses.ts';
import { checkRewinds } from './rewinds.ts';
import { checkErased, checkSecrets } from './secrets.ts';
import { isDoomed } from './seen.ts';
import { checkStops } from './stops.ts';
import { checkStreams } from './streams.ts';
import { checkTotals, noteBilled } from './totals.ts';
import { checkTraces } from './traces.ts';
import { checkUsage } from './usage.ts';

export function liveThreads({ table, bucket }: World): Life[] {
  const items = table.items();
  return items.filter(isLiveThread).map((thread) => readLife(thread, items, bucket.objects));
}

/** A run that only takes or gives up a place in the order is no progress of the open one. */
function noteProgress({ seen, bucket }: World, item: Item) {
  const { type, prompt } = unpack(item, bucket.objects);
  if (type === 'parked' || type === 'dropped' || type === 'rewound') return;
  const session = item.pk.split('#')[3];
  const marker = type === 'started' ? markersIn(prompt)[0] : seen.sessions.get(session)?.marker;
  const seq = Number(item.sk.slice('entry#'.length));
  seen.sessions.set(session, { marker, seq });
  // A stalled worker may still land an entry after its lease has ended. It is then the first to be lost after that entry.
  const writer = running.getStore() as Invocation | undefined;
  if (writer?.alone && writer.replacedAt) seen.deaths.push({ session, seq });
}

/** Checks each write as it happens, and keeps a copy of a thread at the moment of its deletion. */
export function watchWrites(world: World) {
  const { table, bucket, seen } = world;
  table.watch = (before: Item, after: Item | undefined) => {
    world.writes++;
    if (isLiveThread(before) && (!isLiveThread(after) || after.inner !== before.inner)) {
      if (!isDoomed(world.seen, before)) seen.violations.push(`thread lost: nobody deleted ${before.id}`);
      seen.ended.push(readLife(before, table.items(), bucket.objects));
    }
    seen.violations.push(...checkErased(after));
    noteBilled(world, before, after);
    const isDeleted = seen.ended.some(({ inner }) => (before ?? after)?.pk.split('#')[2] === inner);
    // A run may still start as its thread is deleted. What it keeps in the bucket may be gone, though.
    if (!before && after?.sk.startsWith('entry#') && !(isDeleted && after.blob)) noteProgress(world, after);
    if (isDeleted) return;
    if (!before) return;
    if (before.sk.startsWith('entry#') && !isDeepStrictEqual(before, after)) {
      seen.violations.push(`entry rewritten: ${before.pk} ${before.sk}`);
    }
    if (after?.stop && !before.stop) {
      const entries = table.items(`${after.pk.replace('thread', 'log')}#${after.session}`);
      seen.stoppedAt.set(after.sk.slice('run#'.length), entries.filter(({ sk }) => sk.startsWith('entry#')).length);
    }
    if (before.sk.startsWith('run#') && isFinal(before.status) && before.status !== after?.status) {
      seen.violations.push(`two final statuses: ${before.sk} went from ${before.status} to ${after?.status}`);
    }
  };
}

function* leftovers({ table, bucket, seen }: World, lives: Life[]): Violations {
  const deleted = [...seen.ended.map(({ inner }) => inner), ...[...seen.doomed].filter((name) => !name.includes('/'))];
  const names = [...table.items().map(({ pk, sk, inner }) => `${pk} ${sk} ${inner ?? ''}`), ...bucket.objects.keys()];
  // A fork's inner id starts with its source's, and a dash.
  const isOfDeleted = (name: string) => deleted.some((part) => name.replaceAll(`${part}-`, '').includes(part));
  for (const name of names.filter(isOfDeleted)) yield `left behind: ${name}`;
  for (const { pk, sk } of table.due()) yield `still due: ${pk} ${sk}`;
  for (const { logs, sessions } of lives) {
    for (const session of logs.keys()) if (!sessions.has(session)) yield `log without its session: ${session}`;
  }
}

function* callers(world: World, lives: Life[]): Violations {
  const { accepted, calls, errors, later } = world.seen;
  for (const { workspace, thread: id, run } of accepted) {
    if (!lives.some(({ runs }) => runs.has(run)) && !isDoomed(world.seen, { workspace, id })) yield `run lost: ${run}`;
  }
  const completed = lives.flatMap(({ runs }) => [...runs.values()]).filter(({ status }) => status === 'completed');
  for (const marker of later.difference(new Set(completed.map(markerOf)))) {
    yield `session stuck: ${marker} was sent when the faults were over, and was not completed`;
  }
  const toolCalls = calls.filter(({ kind }) => kind === 'tool' || kind === 'endpoint');
  const count = (field: (one: (typeof calls)[number]) => string) => new Set(toolCalls.map(field)).size;
  const pairs = count(({ run, marker, key }) => run + marker + key);
  if (count(({ run, marker }) => run + marker) < pairs) yield 'idempotency key changed: one tool call came with two';
  if (count(({ key }) => key) < pairs) yield 'idempotency key shared: two tool calls came with one';
  // A worker may trip over the erasing of its thread; its message then comes back and is dropped.
  for (const { label, name, about, error } of errors) {
    if (name !== 'worker' || !isDoomed(world.seen, about)) yield `unexpected error: ${label}: ${error.stack}`;
  }
}

/** Every promise, once nothing is left to happen. */
export function* checkAll(world: World): Violations {
  const lives = liveThreads(world);
  yield* world.seen.violations;
  for (const life of [...lives, ...world.seen.ended]) {
    yield* checkLogs(life);
    yield* checkMemory(life, world.seen);
    yield* checkOutcomes(world, life);
    yield* checkPauses(world, life);
    yield* checkStops(life, world.seen);
    yield* checkSecrets(life, world.seen);
  }
  for (const life of lives) {
    yield* checkFinished(world, life, { abandoned: true });
    yield* checkEvents(life, world.seen);
    yield* checkTraces(world, life);
    yield* checkUsage(life, world.seen);
    yield* checkStreams(life, world.seen);
  }
  yield* checkRewinds(lives, world.seen);
  yield* checkTotals(world);
  yield* callers(world, lives);
  yield* leftovers(world, lives);
  yield* checkErasedOwners(world);
}
