import { DEFAULT_WORKSPACE } from '../../shared/contract/access.ts';
import type { Handlers } from '../../shared/http/call.ts';
import { describeProviders } from '../../shared/runtime/providers.ts';

export const service: Handlers<'health' | 'getMe' | 'getProviders'> = {
  async health({ services }) {
    // Any read will do: it shows that the table answers.
    await services.deployment.workspaces.get(DEFAULT_WORKSPACE);
    return { json: { status: 'ok' } };
  },

  async getMe({ caller }) {
    return { json: caller };
  },

  async getProviders({ services }) {
    return { json: describeProviders(services.settings.models) };
  },
};
