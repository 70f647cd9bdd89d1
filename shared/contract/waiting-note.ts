/** Words for a call that waits, shared by every door that has to tell a person or a model about one. */
import type { PendingCall } from './pending.ts';
import type { Run } from './runs.ts';

/** What holds a run up. */
export type Waiting = Pick<Run, 'pending' | 'blockedBy'>;

const MOST_INPUT_CHARACTERS = 2_000;

export function callsHolding({ pending, blockedBy }: Waiting): PendingCall[] {
  return blockedBy ? [...pending, blockedBy] : pending;
}

/** Unique in a thread, and never an inherited property's name. */
export function callKey({ run, callId }: Pick<PendingCall, 'run' | 'callId'>): string {
  return `${run}.${callId}`;
}

/**
 * JSON that parses to exactly `value`. A character that is invisible, or that can move a cursor or reorder text, is
 * written as its escape, so that a person approves what they read.
 */
export function visibleJson(value: unknown, indent?: number): string {
  const escaped = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return (JSON.stringify(value, null, indent) ?? '').replace(
    /(?!\n)[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu,
    (character) => character.split('').map(escaped).join(''),
  );
}

function describeCall(threadUrl: string, { run, callId, kind, name, input, expiresAt }: PendingCall): string {
  const json = visibleJson(input);
  const shown =
    json.length > MOST_INPUT_CHARACTERS ? `an input of ${json.length} characters, which its run shows` : json;
  const [need, body] =
    kind === 'approval' ? ['an approval', '{"approve": true} or {"approve": false}'] : ['an answer', '{"output": "…"}'];
  return `- "${name}" with ${shown} needs ${need} by ${expiresAt}: POST ${body} to ${threadUrl}/runs/${run}/calls/${callId}`;
}

/** What waits and how to answer it. Answering takes an API key, so a model that reads this can only pass it on. */
export function waitingNote(baseUrl: string, run: Pick<Run, 'id' | 'thread'> & Waiting): string {
  const threadUrl = `${baseUrl}/v1/threads/${encodeURIComponent(run.thread)}`;
  return [
    run.pending.length > 0
      ? `The run ${run.id} is paused until a person or a program answers:`
      : `The run ${run.id} waits behind an earlier run, which is paused until a person or a program answers:`,
    ...callsHolding(run).map((call) => describeCall(threadUrl, call)),
    'It then goes on by itself. A reply in this conversation does not answer it, and sending the prompt again would do the work twice.',
  ].join('\n');
}
