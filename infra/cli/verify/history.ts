import type { Run } from '../../../shared/client/index.ts';
import { ask, type Check, completed, ensure, type Fixture, sentTo, WORD } from './check.ts';

const UNDONE = 'quince';

function say(fixture: Fixture, thread: string, prompt: string): Promise<Run> {
  return fixture.client.delegate({ ...ask(fixture, 'shared', prompt), thread }, { signal: fixture.signal });
}

async function ensureCut(fixture: Fixture, thread: string): Promise<void> {
  const sent = await sentTo(fixture, await say(fixture, thread, 'Once more.'));
  ensure(sent.includes(WORD), 'The next model request lacks the turn before the cut.');
  ensure(!sent.includes(UNDONE), 'The next model request holds the turn after the cut.');
}

export const HISTORY_CHECKS: Check[] = [
  {
    name: 'rewind',
    shows: 'a rewound turn is forgotten',
    look: 'The logs of the api and worker functions.',
    async run(fixture) {
      const { client, rewound, signal } = fixture;
      completed(await say(fixture, rewound, `The word is ${WORD}.`));
      const { id } = completed(await say(fixture, rewound, `Now it is ${UNDONE}.`));
      await client.threads.rewind(rewound, { before: id }, { signal });
      await ensureCut(fixture, rewound);
    },
  },
  {
    name: 'fork',
    shows: 'a fork remembers what its source did',
    look: 'The log of the worker function, which makes the copy, and its access to the table and the bucket.',
    needs: 'rewind',
    async run(fixture) {
      const { client, rewound, fork, signal } = fixture;
      await client.threads.fork(rewound, { thread: fork }, { signal });
      await ensureCut(fixture, fork);
    },
  },
  {
    name: 'versions',
    shows: 'an earlier version of an agent is restored',
    look: "The api function's log.",
    async run({ client, child, signal }) {
      const first = await client.agents.get(child, { signal });
      await client.agents.patch(child, { name: 'Renamed' }, { signal });
      const { name, version } = await client.agents.restore(child, first.version, { signal });
      ensure(name === first.name, `The restored agent is called ${name}.`);
      ensure(version === first.version + 2, `Two changes led from version ${first.version} to ${version}.`);
    },
  },
];
