import { LIMITS } from '../../shared/contract/limits.ts';
import type { BundleName } from './bundles.ts';

/** Under the five minutes after which a regional API drops an idle stream. */
export const STREAM_SECONDS = 240;

export const TIMEOUT_SECONDS: Record<BundleName, number> = {
  // The longest `?wait=`, and time to answer. API Gateway waits 29 s at most for a buffered answer.
  api: LIMITS.waitSeconds + 4,
  stream: STREAM_SECONDS + 30,
  // Lambda's longest. A run that needs more goes on in another invocation.
  worker: 900,
  // A pass ends before the next begins.
  janitor: 60,
  // An invocation takes more deliveries for as long as it has any, until shortly before this.
  webhooks: 300,
  console: 10,
};
