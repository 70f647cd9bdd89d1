import { DEFAULT_WORKSPACE } from '../../shared/contract/access.ts';
import type { Handlers } from '../../shared/http/call.ts';
import { describeProviders } from '../../shared/runtime/providers.ts';
import { toolFunctionsOf } from '../../shared/runtime/tool-functions.ts';

export const service: Handlers<'health' | 'getMe' | 'getProviders'> = {
  async health({ services }) {
    // Any read will do: it shows that the table answers.
    await services.deployment.workspaces.get(DEFAULT_WORKSPACE);
    return { json: { status: 'ok' } };
  },

  async getMe({ caller }) {
    return { json: caller };
  },

  async getProviders({ services, workspace }) {
    const names = toolFunctionsOf(services.settings, workspace.id);
    return {
      json: { ...describeProviders(services.settings.models), toolFunctions: names.length > 0 ? names : undefined },
    };
  },
};
