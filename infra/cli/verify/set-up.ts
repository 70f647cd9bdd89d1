import { SubthreadError } from '../../../shared/client/index.ts';
import { type Check, ensure, type Names } from './check.ts';

/** The `/call` lines are a script to the offline model, and plain enough for a real one. */
const PARENT_INSTRUCTIONS =
  'A line that begins with /call names a tool and gives its input. Call that tool once, with that input. ' +
  'When you have its result, answer with the one word OK.';

const QUESTION = {
  type: 'client',
  name: 'ask_person',
  description: 'Asks a person a question.',
  inputSchema: { type: 'object', properties: { question: { type: 'string' } } },
} as const;

export function namesFor(id: string): Names {
  const name = `verify-${id}`;
  // The threads' ids have characters that a gateway must pass on encoded.
  const thread = (number: number): string => `verify:${id}|${number}`;
  return {
    parent: name,
    child: `${name}-child`,
    thread: thread(1),
    rewound: thread(2),
    fork: thread(3),
    owner: name,
    webhook: name,
  };
}

export const SET_UP_CHECKS: Check[] = [
  {
    name: 'health',
    shows: 'the service answers',
    look: "The URL, which on AWS is the stack's ApiUrl output with its stage; then the api function's log.",
    essential: true,
    async run({ client, signal }) {
      ensure((await client.health({ signal }))?.status === 'ok', 'Something answers there, but not as Subthread does.');
    },
  },
  {
    name: 'key',
    shows: 'the key may run, configure and delete',
    look: 'SUBTHREAD_KEY. On AWS the root key is in the secret that the RootKeySecretArn output names.',
    essential: true,
    async run({ client, signal }) {
      const { scopes } = await client.me({ signal });
      const missing = (['run', 'configure', 'admin'] as const).filter((scope) => !scopes.includes(scope));
      ensure(missing.length === 0, `The key lacks these scopes: ${missing.join(', ')}.`);
    },
  },
  {
    name: 'agents',
    shows: 'agents and attachments are stored',
    look: "The api function's log, and its access to the table.",
    essential: true,
    async run({ client, parent, child, model, signal }) {
      await client.agents.put(child, { instructions: 'Answer every message with the one word OK.', model }, { signal });
      const tools = [{ type: 'deliverables' as const }, QUESTION];
      await client.agents.put(parent, { instructions: PARENT_INSTRUCTIONS, model, tools }, { signal });
      for (const sessionMode of ['shared', 'isolated'] as const) {
        const attachment = { target: child, description: 'Made by "subthread verify".', sessionMode };
        await client.attachments.put(parent, sessionMode, attachment, { signal });
      }
    },
  },
];

function unlessMissing(error: unknown): void {
  if (!(error instanceof SubthreadError && error.status === 404)) throw error;
}

export function cleanUp({ parent, child, thread, rewound, fork, owner, webhook }: Names): Check {
  const threads = [thread, rewound, fork];
  return {
    name: 'clean-up',
    shows: 'all that was made is deleted',
    look: `The api function's log. Delete the threads ${threads.join(', ')}, the agents ${parent} and ${child}, and the webhook and the owner ${owner} yourself.`,
    async run({ client, signal }) {
      const deletions = [
        () => client.webhooks.delete(webhook, { signal }),
        () => client.owners.delete(owner, { signal }),
        ...threads.map((id) => () => client.threads.delete(id, { signal })),
        ...[parent, child].map((id) => () => client.agents.delete(id, { signal })),
      ];
      // One deletion that fails must not leave the others undone.
      const errors: unknown[] = [];
      for (const deletion of deletions)
        await deletion()
          .catch(unlessMissing)
          .catch((error) => errors.push(error));
      if (errors.length > 0) throw errors[0];
      ensure(!(await client.threads.get(thread, { signal }).catch(unlessMissing)), 'The thread is still served.');
    },
  };
}
