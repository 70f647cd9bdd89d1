import { Problem } from '../../../shared/contract/problem.ts';
import type { TimelineEntry } from '../../../shared/contract/sessions.ts';
import type { Handlers } from '../../../shared/http/call.ts';
import { page } from '../../../shared/http/page.ts';
import { findRun, findSession, findThreadStore } from '../../../shared/runs/find.ts';
import type { ListFrom, Listing } from '../../../shared/store/listing.ts';
import type { StoredRun } from '../../../shared/store/runs.ts';
import type { ThreadStore } from '../../../shared/store/thread-store.ts';
import { sessionLink } from '../../../shared/views/run.ts';
import { isShowable } from '../../../shared/views/showable.ts';
import { type SessionLink, storedSeq, timelineOf } from '../../../shared/views/timeline.ts';

/** With a `run`, only the stretch of the log that it can stand in is read. */
async function* shownEntries(
  store: ThreadStore,
  link: SessionLink,
  from: ListFrom,
  run?: StoredRun,
): Listing<TimelineEntry> {
  const { order, pageSize } = from;
  const cursor = from.after === undefined ? undefined : Number(from.after);
  if (cursor !== undefined && !(Number.isSafeInteger(cursor) && cursor > 0)) {
    throw new Problem('invalid_request', 'cursor: it is not from this list; pass the "next" of its previous page.');
  }
  if (run && (run.afterSeq === undefined || run.session !== link.id)) return;

  const span = { after: run?.afterSeq ?? 0, before: run?.endSeq === undefined ? undefined : run.endSeq + 1 };
  // The entry at the cursor is read again: a page may have ended between two of the ways that it shows.
  if (cursor && order === 'desc') span.before = storedSeq(cursor) + 1;
  else if (cursor) span.after = storedSeq(cursor) - 1;

  for await (const entry of store.log(link.id).entries({ ...span, order, pageSize })) {
    if (run && entry.run !== run.id) continue;
    if (!(await isShowable(store, entry))) {
      if (order === 'desc') continue;
      return;
    }
    const shown = timelineOf(entry, link);
    for (const value of order === 'desc' ? shown.reverse() : shown) {
      if (!cursor || (order === 'desc' ? value.seq < cursor : value.seq > cursor)) {
        yield { position: String(value.seq), value };
      }
    }
  }
}

export const timeline: Handlers<'getTimeline'> = {
  async getTimeline({ baseUrl, workspace, params, query }) {
    const store = await findThreadStore(workspace, params.thread);
    const link = await sessionLink(baseUrl, store, await findSession(store, params.session));
    const run = query.run === undefined ? undefined : await findRun(store, query.run);
    const json = await page(query, {
      name: 'timeline',
      list: (from) => shownEntries(store, link, from, run),
      view: (entry) => entry,
    });
    return { json };
  },
};
