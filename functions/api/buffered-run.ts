import { LIMITS } from '../../shared/contract/limits.ts';
import type { Run } from '../../shared/contract/runs.ts';
import { byteLength } from '../../shared/contract/text.ts';
import { cutToFit } from '../../shared/views/cut.ts';

/** As Lambda measures it: the answer's JSON, escaped into the JSON of the function's result. */
function fits(run: Run): boolean {
  // Text that is too long as it stands is not worth two more copies in memory.
  if (byteLength(run.prompt) + byteLength(run.output ?? '') > LIMITS.answerBytes) return false;
  return byteLength(JSON.stringify(JSON.stringify(run))) <= LIMITS.answerBytes;
}

/**
 * A run that a buffered answer can hold. Past Lambda's limit, it and every page that lists it would be a 500 for good,
 * so it is cut until it fits. The timeline and the events are streamed, and have all of it.
 */
export function bufferedRun(whole: Run): Run {
  return cutToFit(whole, fits);
}
