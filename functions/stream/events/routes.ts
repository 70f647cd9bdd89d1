import { validate } from '../../../shared/contract/validate.ts';
import type { Handlers } from '../../../shared/http/call.ts';
import { findRun, findThreadStore } from '../../../shared/runs/find.ts';
import { REST, resting } from '../follow.ts';
import { eventStream, type ServerEvent } from '../sse.ts';
import { countBelow, RunEventId, TreeEventId, treeEventId } from './position.ts';
import { type RunEvent, RunReader } from './run-reader.ts';

/** This many children are followed at once, which bounds an event's id. The others follow as these end. */
const MOST_FOLLOWED = 32;
/** This many runs are polled between two rests, which bounds the reads however wide the tree is. */
const MOST_POLLS = 4;

/** An event as a stream of one run has it. */
function serverEvent(event: RunEvent): { event: string; id?: number; data: object } {
  switch (event.type) {
    case 'entry':
      return { event: event.entry.type, id: event.entry.seq, data: event.entry };
    case 'ended':
      return { event: 'ended', id: event.seq, data: event.run };
    case 'delta':
      return { event: 'delta', data: { text: event.text, offset: event.offset } };
    default: {
      // These carry their `type`, because the first release's client passes on the data of any event that it does not know.
      const { of, ...data } = event;
      return { event: event.type, data };
    }
  }
}

export const events: Handlers<'getRunEvents'> = {
  async getRunEvents({ services, baseUrl, workspace, params, query, headers }) {
    const tree = query.tree === 'true';
    const position = validate(tree ? TreeEventId : RunEventId, headers['last-event-id'], 'Last-Event-ID');
    const store = await findThreadStore(workspace, params.thread);
    const run = await findRun(store, params.run);

    let busyAt = performance.now();

    /** Every event of every run leaves through here. */
    function send(happened: RunEvent): ServerEvent {
      busyAt = performance.now();
      const { event, id, data } = serverEvent(happened);
      if (!tree) return { event, id, data: JSON.stringify(data) };
      const moved = happened.type === 'entry' || happened.type === 'ended';
      return {
        event,
        id: moved ? treeEventId(position) : undefined,
        data: JSON.stringify({ ...data, run: happened.of.id }),
      };
    }

    async function* source(): AsyncGenerator<ServerEvent | undefined> {
      // A Lambda is not told that its client has gone, so nothing is followed for longer than this.
      const endsAt = performance.now() + services.settings.streamSeconds * 1000;
      const rest = resting(workspace, store);
      const top = new RunReader({ baseUrl, store, tree }, run.id, position);
      const followed = (): Generator<RunReader> => top.withDescendants(() => countBelow(position) < MOST_FOLLOWED);
      const soonestFirst = (): RunReader[] =>
        [...followed()].filter(({ isDone }) => !isDone).sort((one, other) => one.dueAt - other.dueAt);

      /** What led to a pause is sent before it, because a watcher may leave there until the call is answered. */
      async function* catchUp(): AsyncGenerator<ServerEvent> {
        for (const reader of followed()) {
          if (reader !== top && !reader.isDone) for await (const event of reader.poll()) yield send(event);
        }
      }

      for (let due = [top]; ; due = soonestFirst().slice(0, MOST_POLLS)) {
        for (const reader of due) {
          if (reader.isDone || reader.dueAt > performance.now() + REST.leastMs / 2) continue;
          for await (const event of reader.poll(reader === top ? run : undefined)) {
            // Deleting a thread cancels its runs, which may be seen before the deletion is.
            const isCancel = event.type === 'ended' && reader === top && event.run.status === 'cancelled';
            if (isCancel && !(await workspace.threads.living(store.ref))) return;
            if (event.type === 'pending' && event.pending.length > 0) yield* catchUp();
            yield send(event);
            // A wide tree may take longer to read than a connection lasts. It stops where it can be taken up again.
            if (event.type === 'ended' && performance.now() >= endsAt) return;
          }
        }
        if (top.isDone || performance.now() >= endsAt) return;
        yield undefined;
        const [next = top] = soonestFirst();
        if (!(await rest(Math.max(REST.leastMs, next.dueAt - performance.now()), busyAt))) return;
      }
    }
    return eventStream(source());
  },
};
