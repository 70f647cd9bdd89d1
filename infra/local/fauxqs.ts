import { buildApp } from 'fauxqs';
// The package exports only a launcher that listens on every interface, so its parts are imported by path.
import { PersistenceManager } from '../../node_modules/fauxqs/dist/persistence.js';
import { S3Store } from '../../node_modules/fauxqs/dist/s3/s3Store.js';
import { SnsStore } from '../../node_modules/fauxqs/dist/sns/snsStore.js';
import { SqsQueue, SqsStore } from '../../node_modules/fauxqs/dist/sqs/sqsStore.js';
import { LIMITS } from '../../shared/contract/limits.ts';
import { type Listening, listen, refuseBrowsers } from './loopback.ts';

export interface Fauxqs extends Listening {
  /** Makes waiting receives answer now. Aborting one instead would swallow the next message for a lease. */
  endLongPolls(): void;
}

class Persistence extends PersistenceManager {
  /**
   * fauxqs's own breaks a constraint, so visibility 0 answers 500 and sticks the group.
   * Nothing needs storing: every message is made visible on load.
   */
  override updateMessageReady(): void {}

  #lastRead?: { name: string; body: WeakRef<Buffer> };

  /** fauxqs loads all of an object for each range of it, and a large file is read in many ranges, one after another. */
  override readBody(bucket: string, key: string): Buffer {
    const name = `${bucket}/${key}`;
    const body = (this.#lastRead?.name === name && this.#lastRead.body.deref()) || super.readBody(bucket, key);
    this.#lastRead = { name, body: new WeakRef(body) };
    return body;
  }

  override upsertObject(...object: Parameters<PersistenceManager['upsertObject']>): void {
    this.#lastRead = undefined;
    super.upsertObject(...object);
  }
}

// During a long poll fauxqs looks for ended leases 50 times a second. With none held, that only burns an idle CPU.
const queues = SqsQueue.prototype as unknown as { startPollTimerIfNeeded(this: SqsQueue): void };
const { startPollTimerIfNeeded } = queues;
queues.startPollTimerIfNeeded = function () {
  if (this.inflightMessages.size > 0) startPollTimerIfNeeded.call(this);
};

/**
 * The embedded SQS and S3, stored in the folder `path`. A stored queue URL keeps its first port, which is harmless
 * while clients ignore its host. Dedup ids are forgotten on restart, which is harmless as a wake may repeat.
 */
export async function startFauxqs(path: string): Promise<Fauxqs> {
  const stores = { sqsStore: new SqsStore(), snsStore: new SnsStore(), s3Store: new S3Store() };
  const { sqsStore, snsStore, s3Store } = stores;

  // Load before attaching: an attached store writes its queues again, which deletes their messages.
  const persistence = new Persistence(path);
  persistence.load(sqsStore, snsStore, s3Store);
  sqsStore.persistence = persistence;
  s3Store.persistence = persistence;
  for (const queue of sqsStore.allQueues()) {
    queue.persistence = persistence;
    // Whoever held these leases died with the last process.
    for (const lease of queue.inflightMessages.values()) lease.visibilityDeadline = 0;
  }

  const app = buildApp({ logger: false, stores });
  // Its own limit on a body is 11 MiB. The routes are registered by now, so only the parser can raise it.
  app.removeContentTypeParser('*');
  app.addContentTypeParser('*', { parseAs: 'buffer', bodyLimit: LIMITS.uploadBytes }, (_, body, done) =>
    done(null, body),
  );
  await app.ready();
  refuseBrowsers(app.server);
  const { url, close } = await listen(app.server);
  return {
    url,
    endLongPolls: () => sqsStore.shutdown(),
    async close() {
      await close();
      await app.close();
      persistence.close();
    },
  };
}
