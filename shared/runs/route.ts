import type { Child } from '../session/entries.ts';
import { type ParentSession, sessionId } from '../session/key.ts';
import type { StoredAttachment } from '../store/records.ts';
import type { StoredThread } from '../store/threads.ts';

/**
 * Where a delegation goes. A caller's delegation and a model's call both come through here, which is why they
 * reach the same shared session.
 */
export function routeDelegation(
  thread: StoredThread,
  attachment: StoredAttachment,
  run: string,
  under?: ParentSession,
): Child {
  const { sessionMode: mode, switchedOnAt = 0 } = attachment;
  const key = { workspace: thread.workspace, thread: thread.inner, attachment: attachment.inner, under };
  return {
    run,
    session: sessionId(mode === 'shared' ? { ...key, mode } : { ...key, mode, run }),
    mode,
    agent: attachment.target,
    agentInner: attachment.targetInner,
    switchedOn: (mode === 'shared' && switchedOnAt > (thread.origin ?? thread).createdAt) || undefined,
  };
}
