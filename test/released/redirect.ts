import { Agent } from 'undici';
import { vi } from 'vitest';

/**
 * Sends every call to a tool or a webhook to `url`. A fixture's servers had ports that are no longer ours, and its sealed
 * headers open only for the address that they were sealed for.
 */
export function redirectCallsTo(url: string) {
  const { origin, pathname: path } = new URL(url);
  const { request } = Agent.prototype;
  vi.spyOn(Agent.prototype, 'request').mockImplementation(function (options) {
    return request.call(this, { ...options, origin, path });
  });
}
