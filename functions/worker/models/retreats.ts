import { LRUCache } from 'lru-cache';
import { digest } from '../../../shared/session/key.ts';
import type { ModelRequest } from './types.ts';

/** Something that a request does without, or does differently, after a model has refused it. */
export interface Retreat {
  name: string;
  /**
   * What the refusal depends on besides the model, or undefined if the request has nothing to give up. A retreat is
   * remembered for that value alone, so one agent's odd setting costs no other agent its own.
   */
  scope?(request: ModelRequest): unknown;
  /** Whether the provider's error is about this. No retreat is tried blind. */
  cures(said: string, request: ModelRequest): boolean;
  /** The fields of the request that change. Retreats that have none are read by the code that they concern. */
  change?: Partial<ModelRequest>;
  warning?: string;
}

const REFUSAL =
  /(not|n.t) (be )?(\w+ )?support|unsupported|cannot|not (allowed|permitted|available|implemented)|must be|only/i;

export const NO_STREAMING: Retreat = {
  name: 'streaming',
  scope: ({ tools }) => tools.length > 0,
  cures: (said) => /\bstream(ing)?\b/i.test(said) && REFUSAL.test(said),
  warning: 'The model refused to stream, so it was asked without streaming and its text arrives all at once.',
};

/** Mistral's and Meta's models take a user's message only after one of the assistant's. */
export const RESULTS_APART: Retreat = {
  name: 'user after tool',
  cures: (said) => /role .user. after role .tool|tool result blocks cannot be provided in the same turn/i.test(said),
};

const COMMON: Retreat[] = [
  {
    name: 'temperature',
    scope: ({ temperature, reasoningEffort }) =>
      temperature === undefined ? undefined : [temperature, reasoningEffort],
    cures: (said) => /temperature|sampling param/i.test(said),
    change: { temperature: undefined },
    warning: 'The model refused temperature, so it was asked without.',
  },
  {
    name: 'reasoningEffort',
    scope: ({ reasoningEffort, tools }) => reasoningEffort && [reasoningEffort, tools.length > 0],
    // An error about reasoning in the history is not about this setting.
    cures: (said) =>
      /effort|\bthink(ing)?\b|\breasoning(Config)?\b/i.test(said) &&
      !/signature|encrypted|messages\W|\bitem\b/i.test(said),
    change: { reasoningEffort: undefined },
    warning: 'The model refused reasoningEffort, so it was asked without.',
  },
  {
    name: 'outputSchema',
    scope: ({ outputSchema, tools }) => outputSchema && [outputSchema, tools.length > 0],
    cures: (said) =>
      /response.format|json.(schema|mode)|output_(config|format)|text\.format|structured.output|grammar|guided/i.test(
        said,
      ) ||
      (/schema/i.test(said) && !/function|tool/i.test(said)),
    change: { outputSchema: undefined },
    warning:
      'The model refused to be constrained to outputSchema, so it was asked without. The answer is still validated.',
  },
  NO_STREAMING,
  RESULTS_APART,
];

const LEAST_OUTPUT_LIMIT = 512;
const OUTPUT_LIMIT = /max(imum)?[_ ]?(completion|output|new)?[_ ]?tokens|max_gen_len|(output|completion) tokens/i;
const TOO_HIGH = /too (large|high|big)|exceed|>|<=|at most|(less|lower|greater|larger) (than|or)|range|between|above/i;
const WINDOW = /context (?:length|size|window)\D{0,12}(\d+)|context limit.*> (\d+)/i;

/** A lower output limit to ask with, if the provider says that this one is too high. */
function lowerLimit(said: string, { maxOutputTokens: asked }: ModelRequest): number | undefined {
  const numbers = (said.match(/(?<![\w.-])\d+(,\d{3})*(?![\w-])/g) ?? []).map((digits) =>
    Number(digits.replaceAll(',', '')),
  );
  // Some servers count the limit against the window. One that takes over half of it is at fault, and not the history.
  const half = Math.floor(Number(WINDOW.exec(said)?.slice(1).find(Boolean)) / 2);
  if (half) return asked > half && (numbers.includes(asked) || OUTPUT_LIMIT.test(said)) ? half : undefined;
  if (!OUTPUT_LIMIT.test(said) || !TOO_HIGH.test(said) || /\b(input|prompt)\b(?! should)|budget/i.test(said))
    return undefined;
  const stated = numbers.filter((number) => number >= LEAST_OUTPUT_LIMIT && number < asked);
  const lower = stated.length > 0 ? Math.max(...stated) : Math.floor(asked / 2);
  return lower >= LEAST_OUTPUT_LIMIT ? lower : undefined;
}

/** What each model has refused. It is forgotten after an hour, since a server may be changed under the same name. */
export type Refusals = LRUCache<string, number>;

export function createRefusals(): Refusals {
  return new LRUCache({ max: 2_000, ttl: 3_600_000 });
}

/** One call's request, as it is adapted to what its model refuses. */
export class Adaptation {
  readonly retreats = new Set<Retreat>();
  readonly #asked: ModelRequest;
  readonly #known: Refusals;
  /** The retreats that this request could make, with the key under which each is remembered. */
  readonly #keys = new Map<Retreat, string>();
  readonly #learnt = new Map<string, number>();
  readonly #limitKey: string;
  #limit: number;

  constructor(asked: ModelRequest, particular: Retreat[], known: Refusals) {
    this.#asked = asked;
    this.#known = known;
    for (const retreat of [...particular, ...COMMON]) {
      const scope = retreat.scope ? retreat.scope(asked) : null;
      if (scope === undefined) continue;
      const key = digest(asked.model, retreat.name, scope);
      this.#keys.set(retreat, key);
      if (known.has(key)) this.retreats.add(retreat);
    }
    this.#limitKey = digest(asked.model, 'maxOutputTokens');
    this.#limit = Math.min(asked.maxOutputTokens, known.get(this.#limitKey) ?? Infinity);
  }

  get request(): ModelRequest {
    const changes = [...this.retreats].map(({ change }) => change);
    return Object.assign({ ...this.#asked, maxOutputTokens: this.#limit }, ...changes);
  }

  get warnings(): string[] {
    const warnings = [...this.retreats].flatMap(({ warning }) => warning ?? []);
    if (this.#limit === this.#asked.maxOutputTokens) return warnings;
    return [...warnings, `The model refused so high a maxOutputTokens, so it was asked with ${this.#limit}.`];
  }

  /** Whether there is now a different request to try. Each retreat is made once, and the limit only falls. */
  retreatFrom(said: string): boolean {
    for (const [retreat, key] of this.#keys) {
      if (this.retreats.has(retreat) || !retreat.cures(said, this.#asked)) continue;
      this.retreats.add(retreat);
      this.#learnt.set(key, 1);
      return true;
    }
    return this.lowerLimit(said);
  }

  lowerLimit(said: string): boolean {
    const lower = lowerLimit(said, this.request);
    if (lower === undefined) return false;
    this.#limit = lower;
    this.#learnt.set(this.#limitKey, lower);
    return true;
  }

  /** Call this after a reply: only a retreat that has led to one is kept for other calls. */
  remember(): void {
    for (const [key, value] of this.#learnt) this.#known.set(key, value);
  }
}
