import * as z from 'zod';
import { JsonObject, Metadata, readOnly, ThreadId, Timestamp } from './common.ts';
import { Problem } from './problem.ts';

export const OwnerId = ThreadId.meta({ description: 'The end user whose thread it is. It is set once.' });

/** The least is only there because DynamoDB cannot hold every tiny number. */
export const RetentionDays = z.number().positive({ abort: true }).min(1e-9).max(36_500);

/** A field that is left out keeps its value; null clears it. */
export const ThreadInput = z
  .strictObject({
    title: z.string().max(500).nullable(),
    metadata: Metadata.nullable(),
    // A thread that was read may be sent back, with the null of one that has no owner.
    owner: OwnerId.nullable(),
    retentionDays: RetentionDays.nullable().meta({ description: "From last use. null: the deployment's default." }),
    ...readOnly('id', 'agents', 'createdAt', 'lastUsedAt', 'expiresAt', 'copying'),
  })
  .partial()
  .meta({ id: 'ThreadInput' });
export type ThreadInput = z.infer<typeof ThreadInput>;

export const NewThreadInput = z
  .strictObject({ title: ThreadInput.shape.title, metadata: ThreadInput.shape.metadata, owner: OwnerId.optional() })
  .meta({ id: 'NewThreadInput' });
export type NewThreadInput = z.infer<typeof NewThreadInput>;

export const Thread = z
  .object({
    id: z.string(),
    owner: z.string().nullable(),
    title: z.string().nullable(),
    metadata: JsonObject,
    retentionDays: z.number().nullable(),
    agents: z.array(z.string()).meta({ description: 'The parents and hosted orchestrators that it was used with.' }),
    createdAt: Timestamp,
    lastUsedAt: Timestamp.meta({ description: 'Up to an hour behind.' }),
    expiresAt: Timestamp.nullable(),
    copying: z.literal(true).optional().meta({ description: 'Only on a fork that is not whole yet. Its runs wait.' }),
  })
  .meta({ id: 'Thread' });
export type Thread = z.infer<typeof Thread>;

/** An owner key gets the same for another's thread as for one that does not exist. */
export function noSuchThread(id: string): Problem {
  return new Problem(
    'thread_not_found',
    `thread: there is no thread "${id}"; its first run creates it, or POST /v1/threads for an owner key, and ids are case-sensitive.`,
  );
}

/** Refuses to change a thread's owner. `owner` is the one that a request names, if any. */
export function checkOwner(thread: { id: string; owner?: string }, owner?: string | null, field = 'owner'): void {
  if (owner === undefined || thread.owner === undefined || thread.owner === owner) return;
  throw new Problem(
    'thread_owned',
    `${field}: the thread "${thread.id}" has another owner, and an owner is set once; leave it out, or use another thread.`,
  );
}
