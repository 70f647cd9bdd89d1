import type { Handlers } from '../../shared/http/call.ts';
import { page } from '../../shared/http/page.ts';
import { assertCopied, findSession, findThreadStore } from '../../shared/runs/find.ts';
import type { DeliverableRef } from '../../shared/session/entries.ts';
import { type SessionState, turnCount } from '../../shared/session/state.ts';
import type { ListFrom, Listing } from '../../shared/store/listing.ts';
import { sessionLink } from '../../shared/views/run.ts';
import { viewSession } from '../../shared/views/thread.ts';
import { deliverableLink } from '../../shared/views/timeline.ts';

/** By name. A position is the name in hexadecimal, which sorts the same and is plain ASCII. */
async function* deliverablesOf(state: SessionState, { after, order }: ListFrom): Listing<DeliverableRef> {
  const comesAfter = (a: string, b: string): boolean => (order === 'desc' ? a < b : a > b);
  yield* state.deliverables
    .map(({ latest }) => ({ position: Buffer.from(latest.name).toString('hex'), value: latest }))
    .filter(({ position }) => after === undefined || comesAfter(position, after))
    .sort((a, b) => (comesAfter(a.position, b.position) ? 1 : -1));
}

export const sessions: Handlers<'listSessions' | 'getSession' | 'listDeliverables'> = {
  async listSessions({ workspace, params, query }) {
    const store = assertCopied(await findThreadStore(workspace, params.thread));
    return {
      json: await page(query, { name: 'sessions', list: (from) => store.sessions.list(from), view: viewSession }),
    };
  },

  async getSession({ workspace, params }) {
    const store = await findThreadStore(workspace, params.thread);
    const session = await findSession(store, params.session);
    const state = await store.memoryOf(session.id);
    const { summarized: turnsSummarized, resets, open } = state;
    return {
      json: { ...viewSession(session), turns: turnCount(state), turnsSummarized, resets, activeRun: open?.run ?? null },
    };
  },

  async listDeliverables({ baseUrl, workspace, params, query }) {
    const store = await findThreadStore(workspace, params.thread);
    const link = await sessionLink(baseUrl, store, await findSession(store, params.session));
    const state = await store.memoryOf(link.id);
    const json = await page(query, {
      name: 'deliverables',
      list: (from) => deliverablesOf(state, from),
      view: (file) => deliverableLink(link, file),
    });
    return { json };
  },
};
