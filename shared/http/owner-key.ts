import type { Me } from '../contract/access.ts';
import { Problem } from '../contract/problem.ts';

/** The fields that an owner key may send in any body. One that is added to the API later is closed until it is named here. */
const FIELDS = new Set([
  ...['title', 'metadata', 'owner'],
  // These let a thread that was read be sent back. They are read-only, but for the first, which must be unchanged.
  ...['retentionDays', 'id', 'agents', 'createdAt', 'lastUsedAt', 'expiresAt', 'copying'],
  ...['agent', 'prompt', 'files', 'secrets', 'stream'],
  ...['name', 'mediaType', 'size'],
  ...['approve', 'reason', 'output', 'isError'],
  ...['before'],
]);

/** Refuses what an owner key may not ask for, on any route. It reads nothing, so a refusal says nothing of any thread. */
export function checkOwnerRequest(caller: Me, { query = {}, body = {} }: { query: unknown; body: unknown }): void {
  if (caller.owner === undefined) return;
  const closed = Object.keys(body as object).find((field) => !FIELDS.has(field));
  if (closed) throw new Problem('forbidden', `${closed}: an owner key may not set it; leave it out.`);
  if (([query, body] as { owner?: string }[]).some(({ owner }) => owner !== undefined && owner !== caller.owner))
    throw new Problem('forbidden', 'owner: an owner key may name no other; leave it out.');
  const { agent } = body as { agent?: string };
  if (agent !== undefined && !caller.agents?.includes(agent)) {
    throw new Problem(
      'forbidden',
      `agent: this key is not for "${agent}"; GET /v1/me lists the agents that it is for.`,
    );
  }
}
