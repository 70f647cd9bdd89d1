import { ForkInput, RewindInput } from './rewinds.ts';
import type { Route } from './route.ts';
import { Thread } from './threads.ts';

const change = {
  method: 'POST',
  via: 'api',
  access: ['run'],
  headers: ['Idempotency-Key'],
  answer: Thread,
} as const;

export const REWIND_ROUTES = {
  rewindThread: {
    ...change,
    path: '/v1/threads/{thread}/rewind',
    owners: ['run'],
    summary: 'Undo a run and all later ones, in every session',
    description: 'A repeat with the same `Idempotency-Key` undoes nothing more. What tools did is not undone.',
    body: RewindInput,
    statuses: [200],
  },
  forkThread: {
    ...change,
    path: '/v1/threads/{thread}/forks',
    summary: 'Copy a thread, as it is or as it was before a run',
    description: '202 if the new thread is still `copying`. A repeat with the same `Idempotency-Key` finds it again.',
    body: ForkInput,
    statuses: [201, 202],
  },
} as const satisfies Record<string, Route>;
