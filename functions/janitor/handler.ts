import type { Context } from 'aws-lambda';
import { createMeasure } from '../../shared/runtime/metrics.ts';
import type { Services } from '../../shared/runtime/services.ts';
import type { Due } from '../../shared/store/deployment.ts';
import { expiryOf, lifeMs } from '../../shared/store/retention.ts';
import { eraseOwner, eraseThread, eraseVersions, eraseWorkspace, type Pass } from './erase.ts';
import { attendFork } from './forks.ts';
import { revive } from './revive.ts';

/** A pass stops this long before its function would be killed. What it leaves is still due in the next. */
const MARGIN_MS = 5_000;

export type JanitorHandler = (event: unknown, context: Pick<Context, 'getRemainingTimeInMillis'>) => Promise<void>;

async function attend(pass: Pass, due: Due): Promise<void> {
  const { deployment, settings, now } = pass.services;
  switch (due.kind) {
    case 'run':
      return revive(pass, due.store, due.run);
    case 'delivery':
      return deployment.workspace(due.delivery.thread.workspace).deliveries.attend(due.delivery);
    case 'fork':
      return attendFork(pass, due.job);
    case 'tombstone':
      return eraseThread(pass, due.tombstone);
    case 'versions':
      return eraseVersions(pass, due.erasure);
    case 'usage': {
      // A total that is written while its workspace is being erased could be left behind.
      const { workspace } = due.watch;
      if ((await deployment.workspaces.get(workspace))?.goneAt !== undefined) return;
      return deployment.workspace(workspace).usage.addUp(due.watch);
    }
    case 'expired':
      await due.remove();
      return;
    case 'owner':
      return eraseOwner(pass, due.erasure);
    case 'workspace':
      return eraseWorkspace(pass, due.workspace);
    case 'thread': {
      const expiry = expiryOf(due.thread, settings.retentionDays);
      if (expiry === undefined || expiry > now()) return;
      return deployment.workspace(due.thread.workspace).threads.markGone(due.thread, { unlessUsed: true });
    }
  }
}

export function createJanitorHandler(services: Services): JanitorHandler {
  const { deployment, settings, log, now } = services;
  const measure = createMeasure(settings);

  return async (_, context) => {
    const pass: Pass = { services, measure, hasTime: () => context.getRemainingTimeInMillis() > MARGIN_MS };
    const shards = (['due:run', 'due:erase', 'due:delivery', 'due:versions', 'due:usage'] as const).flatMap((name) =>
      deployment.scheduled(name, now()),
    );
    if (settings.retentionDays) shards.push(...deployment.scheduled('idle', now() - lifeMs(settings.retentionDays)));

    // One item that keeps failing must not hold up those behind it; the pass still fails, for the alarm.
    const failures: unknown[] = [];
    const fail = (error: unknown): void => {
      log.error('janitor task failed', { error });
      failures.push(error);
    };
    async function workThrough(shard: AsyncIterable<Due>): Promise<void> {
      for await (const due of shard) {
        if (!pass.hasTime()) return;
        await attend(pass, due).catch(fail);
      }
    }
    await Promise.all(shards.map((shard) => workThrough(shard).catch(fail)));
    if (failures.length > 0) throw new AggregateError(failures, `${failures.length} janitor tasks failed`);
  };
}
