import { Problem } from '../../../shared/contract/problem.ts';
import type { Call, Handlers } from '../../../shared/http/call.ts';

const LOOPBACK = /^http:\/\/(localhost|127\.0\.0\.1|\[::1\])(:\d+)?$/;

/** A page is not trusted for having the service's own origin, unless that is loopback: DNS rebinding gives it any other. */
function checkOrigin({ services, baseUrl, headers: { origin } }: Call<'callMcp'>): void {
  const allowed = services.settings.browserOrigins;
  if (origin === undefined || allowed.includes(origin) || allowed.includes('*')) return;
  if (LOOPBACK.test(origin) && `${baseUrl}/`.startsWith(`${origin}/`)) return;
  throw new Problem(
    'forbidden',
    "Origin: its pages may not call the service; add it to the deployment's browser origins.",
  );
}

async function onlyPost(): Promise<never> {
  throw new Problem('method_not_allowed', 'The server keeps no stream or session between calls; use POST.', {
    Allow: 'POST',
  });
}

export const mcp: Handlers<'callMcp' | 'listenMcp' | 'closeMcp'> = {
  async callMcp(call) {
    checkOrigin(call);
    // The MCP package is large, and no other route needs it.
    const { serveMcp } = await import('./server.ts');
    return serveMcp(call);
  },
  listenMcp: onlyPost,
  closeMcp: onlyPost,
};
