import type { AddressRules } from '../../../../shared/runtime/address.ts';
import { createGuardedClient, type GuardedClient, RequestError } from '../../../../shared/runtime/guarded-client.ts';
import { ToolError } from '../tool.ts';

export { type Incoming, type Outgoing, SMALL_BYTES } from '../../../../shared/runtime/guarded-client.ts';

/** The guarded client, with failures that the model is shown. */
export type Post = GuardedClient;

export function createPost(rules: AddressRules): Post {
  const request = createGuardedClient(rules);
  return (url, outgoing) =>
    request(url, outgoing).catch((error) => {
      throw error instanceof RequestError ? new ToolError(error.message, error.kind) : error;
    });
}
