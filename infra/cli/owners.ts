import { type Action, runAction } from './actions.ts';
import { CONNECTION_USAGE } from './connect.ts';
import { required } from './flags.ts';
import { oneLine } from './text.ts';

export const usage = `Usage: subthread owners ACTION ID [options]

Works on what one end user owns.

  threads ID        List their threads, newest first
  erase ID          Erase their threads and keys, for good. It needs the "admin" scope.

${CONNECTION_USAGE}`;

const ACTIONS: Record<string, Action<Record<never, never>>> = {
  threads: {
    words: 1,
    async act({ client, id }) {
      const json = await client.threads.list({ owner: id }).all();
      const lines = json.map((thread) => `${thread.id}  ${thread.createdAt}  ${oneLine(thread.title ?? '')}`.trimEnd());
      return { json, lines: json.length > 0 ? lines : [`${id} has no threads.`] };
    },
  },
  erase: {
    words: 1,
    async act({ client, id }) {
      await client.owners.delete(id);
      return { json: { erased: id }, lines: [`The threads and keys of ${id} are being erased.`] };
    },
  },
};

export function run(args: string[]): Promise<void> {
  required(args[0], 'ACTION');
  return runAction(args, {}, ACTIONS);
}
