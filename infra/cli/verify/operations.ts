import { SubthreadClient } from '../../../shared/client/index.ts';
import { ask, type Check, completed, ensure, ensureRefused, eventually } from './check.ts';

/** If the clean-up never runs, the key dies by itself. */
const KEY_SECONDS = 3_600;
/** Two passes of the janitor. */
const USAGE_SECONDS = 120;

export const OPERATION_CHECKS: Check[] = [
  {
    name: 'owner',
    shows: "an owner key reaches only its owner's threads",
    look: "The api function's log, and any proxy before the API, which must pass Authorization on and cache nothing.",
    async run({ client, child, thread, owner, signal }) {
      const restricted = { owner, agents: [child], expiresInSeconds: KEY_SECONDS };
      const { key } = await client.keys.create({ scopes: ['run'], ...restricted }, { signal });
      const own = new SubthreadClient({ url: client.url, key });
      const { id } = await own.threads.create({}, { signal });
      completed(await own.sendMessage({ thread: id, agent: child, prompt: 'Hello.' }, { signal }));
      await ensureRefused(own.threads.get(thread, { signal }), 'thread_not_found', "It read another's thread.");
      await ensureRefused(own.agents.get(child, { signal }), 'forbidden', 'It read an agent.');
    },
  },
  {
    name: 'webhook',
    shows: "a run's end is signed and sent",
    look: "The webhooks function's log, its trigger on the queue of deliveries and, in a VPC, its way out to the internet.",
    async run(fixture) {
      const { client, child, webhook, signal } = fixture;
      // The service itself is the one receiver that is sure to exist. It refuses the event, and a refusal is listed.
      const url = `${client.url}/v1/verify`;
      await client.webhooks.put(webhook, { url, events: ['run.ended'], agents: [child] }, { signal });
      completed(await client.delegate(ask(fixture, 'isolated', 'Tell the webhook.'), { signal }));
      const attempt = await eventually(
        signal,
        async () => (await client.webhooks.deliveries(webhook, { signal }).page()).items[0],
      );
      await client.webhooks.delete(webhook, { signal });
      // Through a tunnel or a private name, the service may not reach itself at this URL. An attempt is then enough.
      const isPrivate = !url.startsWith('https:') || attempt.error.includes('may not be called');
      ensure(attempt.responseStatus || isPrivate, attempt.error);
    },
  },
  {
    name: 'runs',
    shows: "the workspace's runs are listed",
    look: "The table's activity index, which takes time to fill after an upgrade, and the api function's access to it.",
    async run({ client, child, signal }) {
      const found = client.runs.search({ agent: child, status: 'completed', limit: 1, signal });
      await eventually(signal, async () => (await found.page()).items[0]);
    },
  },
  {
    name: 'usage',
    shows: 'the janitor adds up usage',
    look: "The janitor function's log, and the rule that starts it each minute.",
    extraSeconds: USAGE_SECONDS,
    async run({ client, child, signal }) {
      await eventually(signal, async () =>
        (await client.usage({ agent: child, signal }).all()).find(({ runs }) => runs > 0),
      );
    },
  },
];
