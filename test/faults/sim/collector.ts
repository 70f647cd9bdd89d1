import type { OtlpSettings } from '../../../shared/runtime/settings.ts';
import type { Json } from '../../support/providers/types.ts';
import type { World } from './world.ts';

export const OTLP: OtlpSettings = {
  url: 'https://collector.invalid/v1/traces',
  encoding: 'json',
  serviceName: 'simulated',
  content: true,
};

/** Retries end an hour after a run does, so a schedule that is nearly that old may lose spans. */
const LATE_MS = 55 * 60_000;

/** An OpenTelemetry collector. While the weather lasts it may be down, or take spans and then never answer. */
export class Collector {
  readonly spans: Json[] = [];
  /** Runs whose spans were refused when there may have been no retry left. */
  readonly refusedLate = new Set<string>();
  readonly #world: World;

  constructor(world: World) {
    this.#world = world;
  }

  /** Answers in the place of `fetch`. */
  async receive({ body, signal }: Json) {
    const world = this.#world;
    const { spans } = JSON.parse(Buffer.from(body).toString()).resourceSpans[0].scopeSpans[0];
    const run = spans[0].attributes.find(({ key }) => key === 'subthread.run.id').value.stringValue;
    const isLate = world.clock.now > LATE_MS;
    await world.clock.sleep(world.random.between(5, 500), signal);
    if (world.befalls('tool-down')) {
      if (isLate) this.refusedLate.add(run);
      return { ok: false, status: 503 };
    }
    this.spans.push(...spans.map((span) => ({ ...span, run })));
    if (!isLate && world.befalls('unanswered')) await world.clock.sleep(60_000, signal);
    return { ok: true, status: 200 };
  }
}
