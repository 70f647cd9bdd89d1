import { isDeepStrictEqual } from 'node:util';
import { isFinal } from '../../../shared/contract/runs.ts';
import { callsOf } from '../../../shared/session/entries.ts';
import type { Json } from '../../support/providers/types.ts';
import { EPOCH } from '../sim/lambdas.ts';
import type { World } from '../sim/world.ts';
import { markersIn } from '../workloads/tasks.ts';
import { entriesOf, isLiveThread, type Life, lineOf, readLife } from './lives.ts';
import type { Violations } from './logs.ts';
import type { Call, Seen } from './seen.ts';

/** Each stored call of a run, with the marker of its task and the entries that follow from it. */
function storedCalls(life: Life, run: Json) {
  const entries = entriesOf(life, run);
  return entries
    .flatMap(({ type, step }) => (type === 'step' ? callsOf(step.parts) : []))
    .map((call) => ({
      ...call,
      marker: markersIn(call.input.prompt)[0],
      answered: entries.find((entry) => entry.type === 'answered' && entry.call === call.id),
      result: entries.find((entry) => entry.type === 'result' && entry.call === call.id),
    }));
}

/** While nothing is under way, a top-level run shows every call that waits under it, and no answer lies unread. */
export function* checkSurfaced({ table, bucket, seen, clock, weather }: World, shown: Json): Violations {
  const { pk } = table.items().find(({ sk }) => sk === `run#${shown.id}`) ?? {};
  const thread = table.items().find((item) => isLiveThread(item) && pk?.endsWith(item.inner));
  if (!thread) return;
  const life = readLife(thread, table.items(), bucket.objects);
  const tree = [...life.runs.values()].filter((run) => lineOf(life, run).at(-1).id === shown.id);
  // A wake that is dead-lettered between two levels is made up for only when the pause expires.
  if (tree.some(({ session }) => seen.deadLetteredIn.has(session))) return;
  seen.surfaced.push(...shown.pending.map(({ callId }) => ({ top: shown.id, callId })));

  for (const run of tree.filter((one) => !lineOf(life, one).some(({ stop, status }) => stop || isFinal(status)))) {
    for (const { id, marker, waits, answered, result } of storedCalls(life, run)) {
      if (!waits || answered || result) continue;
      const answers = seen.answers.filter((answer) => answer.marker === marker);
      if (answers.some(({ outcome }) => outcome === 'taken')) yield `answer not read: to ${marker} in ${run.id}`;
      const isOpen = answers.length === 0 && waits.expiresAt > EPOCH + clock.now + weather.skewMs;
      if (isOpen && !shown.pending.some(({ callId }) => callId === id)) {
        yield `pause not shown: ${marker} waits in ${run.id}, and ${shown.id} does not say so`;
      }
    }
  }
}

/** By the agent's configuration alone, so that a worker which overlooks a mark is found out. */
function mustWait({ remark, accepted }: Seen, life: Life, run: Json, name: string, call: Call): boolean {
  const edit = remark?.workspace === life.workspace && remark.agent === run.request.agent ? remark : undefined;
  if (name === 'pay') return !(edit?.change === 'remove' && edit.sentAt <= call.at);
  const sent = accepted.find((one) => one.run === lineOf(life, run).at(-1).id);
  return name === 'gated' || (name === 'look' && edit?.change === 'add' && edit.answeredAt < sent?.sentAt);
}

/** A marked call is made only with an approval that stands, and just as it was shown. One answer to a call is taken. */
export function* checkPauses({ seen, weather }: World, life: Life): Violations {
  for (const run of life.runs.values()) {
    const cancelledAt = Math.min(...lineOf(life, run).map(({ id }) => seen.cancelled.get(id) ?? Infinity));
    for (const { name, marker, waits, answered, result } of storedCalls(life, run)) {
      const shown = seen.pending.get(marker);
      const answers = seen.answers.filter((answer) => answer.marker === marker);
      const [taken, ...others] = answers.filter(({ outcome }) => outcome === 'taken');
      if (others.some(({ body }) => !isDeepStrictEqual(body, taken.body))) yield `two answers taken: to ${marker}`;
      const closedAt = Math.min(cancelledAt, waits?.expiresAt - EPOCH + weather.skewMs);
      if (taken && answers.every(({ sentAt }) => sentAt > closedAt)) yield `late answer taken: to ${marker}`;
      if (taken?.body.output && answered && result && !result.isError && result.text !== taken.body.output) {
        yield `wrong result: the model was told another answer to ${marker}`;
      }

      for (const call of seen.calls.filter((one) => one.marker === marker)) {
        if (!waits && !mustWait(seen, life, run, name, call)) continue;
        const isApproved = answers.some(
          ({ body, sentAt, outcome = 'taken' }) => body.approve && sentAt < call.at && outcome === 'taken',
        );
        if (!isApproved || taken?.body.approve === false) yield `unapproved call: ${name} for ${marker} in ${run.id}`;
        else if (call.kind !== 'tool') continue;
        else if (!isDeepStrictEqual(call.input, shown.input)) yield `other input: than was approved for ${marker}`;
        else if (call.path === '/moved' && shown.firstAt < seen.remark.sentAt) yield `other tool: for ${marker}`;
      }
    }
  }
}

/** How long a person saw a call under this run waiting. The run was paused for at least that long. */
export function seenPausedMs({ pending }: Seen, life: Life, run: Json): number {
  const below = [...pending.values()].filter((call) => lineOf(life, life.runs.get(call.run)).includes(run));
  let [total, end] = [0, 0];
  for (const { firstAt, lastAt } of below.sort((a, b) => a.firstAt - b.firstAt)) {
    total += Math.max(0, lastAt - Math.max(firstAt, end));
    end = Math.max(end, lastAt);
  }
  return total;
}
