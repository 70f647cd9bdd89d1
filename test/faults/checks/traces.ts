import { isFinal } from '../../../shared/contract/runs.ts';
import type { World } from '../sim/world.ts';
import type { Life } from './lives.ts';
import type { Violations } from './logs.ts';

/** With a collector, each run that was sent has a span, under its parent's call. A repeat has the same ids. */
export function* checkTraces({ weather, collector, seen }: World, life: Life): Violations {
  // A fork's copies are not exported again, and deleting their source drops the spans that were still to be sent.
  if (!weather.traced || seen.forks.has(life.id)) return;
  const spansOf = (run: string, name: string) =>
    collector.spans.filter((span) => span.run === run && span.name.startsWith(name));
  const isOwed = (id: string) => isFinal(life.runs.get(id).status) && !collector.refusedLate.has(id);
  for (const { id, request, parentRun, createdAt, endedAt } of life.runs.values()) {
    const wasUnsent = parentRun && endedAt === createdAt;
    if (request.kind === 'reset' || wasUnsent || !isOwed(id)) continue;
    const own = spansOf(id, 'invoke_agent');
    const places = new Set(own.map(({ traceId, parentSpanId, spanId }) => [traceId, parentSpanId, spanId].join()));
    if (places.size !== 1) yield `wrong trace: ${id} has ${places.size} spans`;
    else if (parentRun && isOwed(parentRun)) {
      const [{ traceId, parentSpanId }] = own;
      const calls = spansOf(parentRun, 'execute_tool').filter((call) => call.traceId === traceId);
      if (!calls.some(({ spanId }) => spanId === parentSpanId))
        yield `wrong trace: ${id} is under no call of its parent`;
    }
  }
}
