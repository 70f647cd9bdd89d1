import * as z from 'zod';
import { OpaqueId, ThreadId } from './common.ts';

export const RewindInput = z
  .strictObject({ before: OpaqueId.meta({ description: 'The first top-level run to undo.' }) })
  .meta({ id: 'RewindInput' });
export type RewindInput = z.infer<typeof RewindInput>;

export const ForkInput = z
  .strictObject({
    before: OpaqueId.optional().meta({ description: 'The first top-level run to leave out. Default: none.' }),
    thread: ThreadId.optional().meta({ description: "The new thread's id. Default: a random one." }),
  })
  .meta({ id: 'ForkInput' });
export type ForkInput = z.infer<typeof ForkInput>;
