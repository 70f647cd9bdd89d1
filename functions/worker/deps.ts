import type { Measure } from '../../shared/runtime/metrics.ts';
import type { Services } from '../../shared/runtime/services.ts';
import type { Models } from './models/providers.ts';
import type { Post } from './tools/remote/post.ts';

/** What a worker process builds once, and uses for every message. */
export interface WorkerDeps {
  services: Services;
  measure: Measure;
  models: Models;
  post: Post;
  /** Each `last` of a session's state that this process has finalized, so that it need not read that run again. */
  finalized: WeakSet<object>;
  /** The calls to remote tools that all of this process's sessions are making. */
  callsUnderWay: Set<object>;
}
