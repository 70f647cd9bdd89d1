import type { Session } from '../contract/sessions.ts';
import type { Thread } from '../contract/threads.ts';
import type { Settings } from '../runtime/settings.ts';
import { expiryOf } from '../store/retention.ts';
import type { StoredSession } from '../store/sessions.ts';
import type { StoredThread } from '../store/threads.ts';
import { timestamp } from './timeline.ts';

export function viewThread(thread: StoredThread, { retentionDays }: Settings): Thread {
  const expiresAt = expiryOf(thread, retentionDays);
  return {
    id: thread.id,
    owner: thread.owner ?? null,
    title: thread.title ?? null,
    metadata: thread.metadata ?? {},
    retentionDays: thread.retentionDays ?? null,
    agents: thread.agents,
    createdAt: timestamp(thread.createdAt),
    lastUsedAt: timestamp(thread.usedAt),
    expiresAt: expiresAt === undefined ? null : timestamp(expiresAt),
    copying: thread.copyFrom && true,
  };
}

export function viewSession(session: StoredSession): Session {
  return {
    id: session.id,
    thread: session.thread,
    mode: session.mode,
    parent: session.parent ?? null,
    attachment: session.attachment ?? null,
    agent: session.agent,
    parentSession: session.parentSession ?? null,
    createdAt: timestamp(session.createdAt),
  };
}
