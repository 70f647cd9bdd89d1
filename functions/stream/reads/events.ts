import * as z from 'zod';
import { isFinal } from '../../../shared/contract/runs.ts';
import { validate } from '../../../shared/contract/validate.ts';
import type { Handlers } from '../../../shared/http/call.ts';
import { findRun, findThreadStore } from '../../../shared/runs/find.ts';
import { sessionLink, viewRun } from '../../../shared/views/run.ts';
import { storedSeq, timelineOf } from '../../../shared/views/timeline.ts';
import { follow } from '../follow.ts';
import { eventStream, type ServerEvent } from '../sse.ts';

const LastEventId = z
  .string()
  .regex(/^\d{0,12}$/, 'use the id of the last event that you received')
  .default('')
  .transform(Number);

export const events: Handlers<'getRunEvents'> = {
  async getRunEvents({ services, baseUrl, workspace, params, headers }) {
    const seen = validate(LastEventId, headers['last-event-id'], 'Last-Event-ID');
    const store = await findThreadStore(workspace, params.thread);
    const run = await findRun(store, params.run);
    const link = sessionLink(baseUrl, store, { id: run.session, mode: (await run.request()).mode });

    async function* source(): AsyncGenerator<ServerEvent | undefined> {
      let endId: number | undefined;
      // One stored entry may show as several events, so the one behind the last event is read again.
      const following = { seconds: services.settings.streamSeconds, after: storedSeq(seen) - 1, deltas: true };
      for await (const happening of follow(workspace, store, run, following)) {
        if (happening.type === 'tick') yield undefined;
        if (happening.type === 'delta') {
          yield { event: 'delta', data: JSON.stringify({ text: happening.text, offset: happening.offset }) };
        }
        if (happening.type === 'pending') yield { event: 'pending', data: JSON.stringify(happening) };
        // `ended` waits for the run to be finalized, so that a GET straight after it agrees.
        if (happening.type === 'last' && isFinal(happening.run.status)) {
          yield { event: 'ended', id: endId, data: JSON.stringify(await viewRun(baseUrl, store, happening.run)) };
        }
        if (happening.type !== 'entry') continue;
        for (const entry of timelineOf(happening.entry, link)) {
          if (entry.type === 'ended') endId = entry.seq;
          else if (entry.seq > seen) yield { event: entry.type, id: entry.seq, data: JSON.stringify(entry) };
        }
      }
    }
    return eventStream(source());
  },
};
