import type { SessionMode } from './agents.ts';

const UNSEEN = 'It cannot see your conversation, so put every fact and constraint that it needs in the prompt.';

/** Ends the description of every sub-agent tool. It tells the parent how much a prompt must hold. */
export const SUB_AGENT_NOTE: Record<SessionMode, string> = {
  shared: `${UNSEEN} It remembers your earlier calls to it, so a follow-up need not repeat them.`,
  isolated: `${UNSEEN} It remembers nothing between calls.`,
};
