import type { Run } from '../../../shared/client/index.ts';
import { ask, type Check, completed, ensure, ensureRefused, type Fixture, sentTo, WORD, WORKER } from './check.ts';

async function askTwice(fixture: Fixture, attachment: 'shared' | 'isolated'): Promise<[boolean, boolean]> {
  const { client, signal } = fixture;
  const first = completed(await client.delegate(ask(fixture, attachment, `The word is ${WORD}.`), { signal }));
  const second = await client.delegate(ask(fixture, attachment, 'Once more.'), { signal });
  return [first.session.id === second.session.id, (await sentTo(fixture, second)).includes(WORD)];
}

export const SESSION_CHECKS: Check[] = [
  {
    name: 'shared',
    shows: 'a shared session remembers',
    look: `${WORKER} If the run failed, the model's key and access; --model offline/echo leaves the model out.`,
    essential: true,
    async run(fixture) {
      const [sameSession, remembered] = await askTwice(fixture, 'shared');
      ensure(sameSession, 'Two calls got two sessions.');
      ensure(remembered, "The second call's model request lacks the first call.");
    },
  },
  {
    name: 'isolated',
    shows: 'an isolated session does not',
    look: WORKER,
    async run(fixture) {
      const [sameSession, remembered] = await askTwice(fixture, 'isolated');
      ensure(!sameSession, 'Two calls got one session.');
      ensure(!remembered, "The second call's model request holds the first call.");
    },
  },
  {
    name: 'order',
    shows: 'runs are worked in the order sent',
    look: "The dead-letter queue, and the worker function's log.",
    async run(fixture) {
      const { client, thread, signal } = fixture;
      const sent: Run[] = [];
      for (const prompt of ['One.', 'Two.', 'Three.']) {
        sent.push(await client.runs.start(ask(fixture, 'shared', prompt), { signal }));
      }
      const ended = await Promise.all(sent.map(({ id }) => client.runs.wait(thread, id, { signal })));
      const turns = ended.map((run) => completed(run).session.turn).join(', ');
      ensure(turns === '3, 4, 5', `They took the turns ${turns}, not 3, 4, 5.`);
    },
  },
  {
    name: 'retry',
    shows: 'a repeated request makes one run',
    look: 'Any proxy or CDN before the API, which must pass the Idempotency-Key header on.',
    async run(fixture) {
      const { client, signal } = fixture;
      const send = (prompt: string): Promise<Run> =>
        client.delegate(ask(fixture, 'isolated', prompt), { idempotencyKey: 'verify', signal });
      const [first, second] = await Promise.all([send('Only once.'), send('Only once.')]);
      ensure(completed(first).id === second.id, `One key made the runs ${first.id} and ${second.id}.`);
      await ensureRefused(send('Another body.'), 'idempotency_key_reused', 'The key was accepted with another body.');
    },
  },
  {
    name: 'stream',
    shows: "a run's events arrive, from started to ended",
    look: "The stream function's log, and any proxy before the API, which must let event streams through.",
    async run(fixture) {
      const { client, signal } = fixture;
      const types = new Set<string>();
      const onEvent = ({ type }: { type: string }): unknown => !type.endsWith('delta') && types.add(type);
      completed(await client.delegate(ask(fixture, 'isolated', 'Stream it.'), { onEvent, signal }));
      const seen = [...types].join(', ');
      ensure(seen === 'started, step, ended', `The events were ${seen}.`);
    },
  },
];
