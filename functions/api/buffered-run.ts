import { LIMITS } from '../../shared/contract/limits.ts';
import type { Run } from '../../shared/contract/runs.ts';
import { byteLength, head } from '../../shared/contract/text.ts';

/** As Lambda measures it: the answer's JSON, escaped into the JSON of the function's result. */
function fits(run: Run): boolean {
  return byteLength(JSON.stringify(JSON.stringify(run))) <= LIMITS.answerBytes;
}

/**
 * A run that a buffered answer can hold. Past Lambda's limit, it and every page that lists it would be a 500 for good,
 * so its longer text is cut until it fits. The timeline and the events are streamed, and have all of it.
 */
export function bufferedRun(whole: Run): Run {
  if (fits(whole)) return whole;
  // The object is the output over again, so it goes first.
  let run: Run = whole.object === undefined ? whole : { ...whole, object: undefined, truncated: ['object'] };
  // The calls that are left out here show once the first ones have been answered.
  while (run.pending.length > 0 && !fits({ ...run, prompt: '' })) {
    run = { ...run, pending: run.pending.slice(0, run.pending.length / 2), truncated: ['pending'] };
  }
  while (!fits(run)) {
    const field = JSON.stringify(run.output).length > JSON.stringify(run.prompt).length ? 'output' : 'prompt';
    const text = run[field] ?? '';
    if (!text) break;
    const truncated = [...new Set([...(run.truncated ?? []), field] as const)];
    run = { ...run, [field]: head(text, byteLength(text) / 2), truncated };
  }
  return run;
}
