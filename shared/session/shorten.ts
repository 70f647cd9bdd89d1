import { clip, head } from '../contract/text.ts';
import type { StepPart } from './entries.ts';
import type { Turn, TurnStep } from './state.ts';

const KEPT_BYTES = 160;

function shortenPart(part: StepPart): StepPart[] {
  if (part.type === 'reasoning') return [];
  if (part.type !== 'call') return [{ ...part, text: clip(part.text.trim(), KEPT_BYTES) }];
  const fields = Object.entries(part.input).map(([name, value]) => {
    const text = typeof value === 'string' ? value : JSON.stringify(value);
    return [name, text.length > KEPT_BYTES ? clip(text, KEPT_BYTES) : value];
  });
  return [{ ...part, input: Object.fromEntries(fields) }];
}

function shortenStep(step: TurnStep): TurnStep {
  if (step.shortened) return step;
  return {
    seq: step.seq,
    parts: step.parts.flatMap(shortenPart),
    results: step.results.map((result) => ({ ...result, text: head(result.text, KEPT_BYTES), images: undefined })),
    correction: step.correction && clip(step.correction, KEPT_BYTES),
    shortened: true,
  };
}

/** Cuts the first `steps` steps short and leaves out the first `skip`. A call and its result stay or go together. */
export function shortenTurn(turn: Turn, cut: { steps: number; skip: number; listing?: string }): Turn {
  const steps = turn.steps.map((step, index) => (index < cut.steps ? shortenStep(step) : step)).slice(cut.skip);
  if (cut.skip === 0) return { ...turn, steps };
  return { ...turn, steps, skipped: { steps: (turn.skipped?.steps ?? 0) + cut.skip, listing: cut.listing } };
}
