import { type Life, lineOf, markerOf } from './lives.ts';
import type { Violations } from './logs.ts';
import type { Call, Seen } from './seen.ts';

const GRACE_MS = 2_000;

/** A function that is frozen between its last check and a call cannot know what has happened meanwhile. */
function isLate({ at, thawedAt }: Call, since: number | undefined): boolean {
  return at > since + GRACE_MS && at > thawedAt + GRACE_MS;
}

/** No call begins long after a cancel of its run or of one above it, or after its worker has lost its message. */
export function* checkStops(life: Life, seen: Seen): Violations {
  const runs = [...life.runs.values()];
  for (const call of seen.calls.filter(({ session }) => life.logs.has(session))) {
    const what = `${call.from.label} began a ${call.kind} call for ${call.marker} at ${call.at / 1000}`;
    const run = life.runs.get(call.run) ?? runs.find((one) => markerOf(one) === call.marker);
    for (const { id } of lineOf(life, run).filter(({ id }) => isLate(call, seen.cancelled.get(id)))) {
      yield `call after a cancel: ${what}, and ${id} was cancelled at ${seen.cancelled.get(id) / 1000}`;
    }
    if (isLate(call, call.from.replacedAt)) yield `call without a lease: ${what}`;
  }
}
