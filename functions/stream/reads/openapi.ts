import type { Handlers } from '../../../shared/http/call.ts';
import { once } from '../../../shared/runtime/once.ts';

/** Made once, as it is slow to make and anyone may ask for it. */
const document = once(async () => (await import('../../../shared/contract/openapi.ts')).openApiDocument());

export const openApi: Handlers<'getOpenApi'> = {
  async getOpenApi({ baseUrl }) {
    return { json: { ...(await document()), servers: [{ url: baseUrl }] } };
  },
};
