import { isFinal } from '../../../shared/contract/runs.ts';
import { outputOf } from '../../../shared/session/entries.ts';
import type { Json } from '../../support/providers/types.ts';
import { SETTINGS } from '../sim/lambdas.ts';
import type { World } from '../sim/world.ts';
import { HASTY_LIMITS } from '../workloads/agents.ts';
import { poisonIn } from '../workloads/tasks.ts';
import { entriesOf, entryOf, type Life, lineOf, markerOf } from './lives.ts';
import type { Violations } from './logs.ts';
import { seenPausedMs } from './pauses.ts';

const LONGEST_RETRY_WAIT_MS = 60_000;

/** The most workers that died in a row on this run, with no progress between them. */
function deathsInARow({ seen }: World, life: Life, run: Json): number {
  const progress = life.logs.get(run.session).entries.filter(({ type }) => type !== 'parked' && type !== 'dropped');
  const deaths = seen.deaths.filter(
    ({ session, seq }) => session === run.session && progress.find((entry) => entry.seq > seq)?.run === run.id,
  );
  return Math.max(0, ...[...Map.groupBy(deaths, ({ seq }) => seq).values()].map(({ length }) => length));
}

function hasCauseToFail(world: World, life: Life, run: Json, code: string): boolean {
  const { seen, weather } = world;
  const calls = seen.calls.filter(({ session, marker }) => session === run.session && marker === markerOf(run));
  const met = (fault: string) => calls.filter((call) => call.fault === fault).length;
  const isPoisoned =
    calls.some(({ filtered }) => filtered) && poisonIn(JSON.stringify(entriesOf(life, run))).length > 0;
  // A probe that fails leaves the cause of a refusal unknown.
  const isUndiagnosed = calls.some(({ kind, fault }) => kind === 'probe' && fault === 'model-down');
  switch (code) {
    case 'worker_lost':
      return deathsInARow(world, life, run) >= SETTINGS.maxReceives;
    case 'agent_not_found':
      // Erasing a workspace takes its agents from under its last runs.
      return seen.doomed.has(life.workspace);
    case 'data_missing':
      return seen.lost.has(markerOf(run));
    case 'content_refused':
      return isPoisoned || isUndiagnosed;
    case 'model_refused':
      return (isPoisoned || isUndiagnosed) && weather.filter === 'unnamed';
    case 'empty_reply':
      return met('reply-empty') >= 2;
    case 'model_timeout':
      // A stall can use up an invocation as well.
      if (calls.some(({ from }) => from.frozenUntil > 0)) return true;
      return weather.workerSeconds < 90 && met('reply-slow') + met('model-outage') > 0;
    case 'provider_unavailable':
    case 'model_throttled': {
      // Replies that break off are billed, so the worker gives up after six.
      if (met('reply-broken-off') >= 6) return true;
      // A run that would time out while it waits for its next try fails at once, with the provider's reason.
      const faults = met('model-outage') + met('model-throttled') + met('reply-broken-off');
      return faults > 0 && isOutOfTime(world, life, run, entryOf(life, run, 'ended').at + LONGEST_RETRY_WAIT_MS);
    }
    case 'provider_denied':
      return met('model-down') > 0;
    default:
      return calls.some(({ kind, fault }) => kind === 'endpoint' && fault);
  }
}

/** A completed run has done its whole task and shows a whole reply, unless the model fell silent after some text. */
function isWhole({ seen, tasks }: World, life: Life, run: Json): boolean {
  const marker = markerOf(run);
  const output = outputOf(entryOf(life, run, 'ended') ?? {});
  const steps = entriesOf(life, run).filter(({ type }) => type === 'step');
  const fellSilent = seen.calls.some((call) => call.marker === marker && call.fault === 'reply-empty');
  return (
    seen.written.some((written) => written.marker === marker && written.whole && output && written.text === output) &&
    (fellSilent || (steps.length === tasks.get(marker).steps.length && output.startsWith('Done')))
  );
}

/** Paused time does not count. Each stretch of work may have been measured between two clocks. */
function isOutOfTime({ weather, seen }: World, life: Life, run: Json, at: number): boolean {
  const seconds = run.request.agent === 'hasty' ? HASTY_LIMITS.timeoutSeconds : 3_600;
  const pauses = entriesOf(life, run).filter(({ type }) => type === 'paused').length;
  const workedMs = at - entryOf(life, run, 'started')?.at - seenPausedMs(seen, life, run);
  return workedMs + 2 * (1 + pauses) * weather.skewMs >= seconds * 1000;
}

/** Failing every run would keep all the other promises, so each end needs its cause. */
function hasCause(world: World, life: Life, run: Json): boolean {
  const { seen } = world;
  const ended = entryOf(life, run, 'ended');
  const [, ...above] = lineOf(life, run);
  switch (run.status) {
    case 'cancelled':
      return seen.cancelled.has(run.id) || above.some(({ status }) => status !== 'completed');
    case 'failed':
      return Boolean(ended) && hasCauseToFail(world, life, run, ended.error.code);
    case 'incomplete':
      if (ended?.stopReason === 'maxDelegations') return rootOf(life, run).request.agent === 'hasty';
      if (ended?.stopReason === 'maxOutputTokens') {
        return seen.calls.some(({ marker, fault }) => marker === markerOf(run) && fault === 'reply-cut-off');
      }
      // A stall can use up a tool's time as well.
      return ended?.stopReason === 'toolTimeoutSeconds' || isOutOfTime(world, life, run, ended?.at);
    default:
      return !markerOf(run) || isWhole(world, life, run);
  }
}

function rootOf(life: Life, run: Json): Json {
  return lineOf(life, run).at(-1);
}

export function* checkOutcomes(world: World, life: Life): Violations {
  const runs = [...life.runs.values()];
  for (const run of runs.filter(({ status }) => isFinal(status))) {
    const ended = entryOf(life, run, 'ended');
    if (!hasCause(world, life, run)) {
      yield `end without a cause: ${markerOf(run)} (${run.id}) is ${run.status}, ${ended?.error?.detail ?? ended?.stopReason}`;
    }
    // One reply may have been on its way into the log already.
    const late = life.logs
      .get(run.session)
      ?.entries.slice(world.seen.stoppedAt.get(run.id) ?? Number.POSITIVE_INFINITY);
    if (late?.filter((entry) => entry.run === run.id && entry.step).length > 1)
      yield `cancel ignored: ${run.id} went on`;
    const below =
      run.request.agent === 'hasty' ? runs.filter((other) => other !== run && rootOf(life, other) === run) : [];
    if (below.length > HASTY_LIMITS.maxDelegations) yield `limit passed: ${run.id} has ${below.length} runs under it`;
  }
  for (const shown of world.seen.shown) {
    const run = life.runs.get(shown.id);
    if (!run || !isFinal(shown.status) || world.seen.ended.includes(life)) continue;
    if (shown.status !== run.status || shown.output !== outputOf(entryOf(life, run, 'ended') ?? {})) {
      yield `two final statuses: a caller was shown another end of ${run.id}`;
    }
  }
}

/** With `abandoned` false, a run that was stored but never accepted may still wait for the janitor. */
export function* checkFinished({ seen }: World, life: Life, { abandoned }: { abandoned: boolean }): Violations {
  for (const run of life.runs.values()) {
    if (isFinal(run.status) || (!abandoned && seen.abandoned.has(markerOf(run)))) continue;
    yield `${abandoned ? 'never ended' : 'needed the janitor'}: ${markerOf(run)} (${run.id}) is ${run.status}`;
  }
}
