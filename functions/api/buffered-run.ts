import { LIMITS } from '../../shared/contract/limits.ts';
import type { Run } from '../../shared/contract/runs.ts';
import { byteLength } from '../../shared/contract/text.ts';
import { cutToFit } from '../../shared/views/cut.ts';

/** As Lambda measures it: the answer's JSON, escaped into the JSON of the function's result. */
function fits(run: Run): boolean {
  return byteLength(JSON.stringify(JSON.stringify(run))) <= LIMITS.answerBytes;
}

/**
 * A run that a buffered answer can hold. Past Lambda's limit, it and every page that lists it would be a 500 for good,
 * so it is cut until it fits. The timeline and the events are streamed, and have all of it.
 */
export function bufferedRun(whole: Run): Run {
  return cutToFit(whole, fits);
}
