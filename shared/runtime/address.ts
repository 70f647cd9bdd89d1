import ipaddr from 'ipaddr.js';
import type { Settings } from './settings.ts';

export type AddressRules = Pick<Settings, 'toolHosts' | 'toolLoopback'>;

/** IPv6 addresses outside this block reach no public host, though some of them embed an IPv4 address. */
const GLOBAL_IPV6 = ipaddr.parseCIDR('2000::/3');

/** Why a tool or a webhook may not connect to `address`, which `url` resolved to; undefined if it may. */
export function whyForbidden(rules: AddressRules, url: URL, address: string): string | undefined {
  const secure = url.protocol === 'https:';
  const port = Number(url.port || (secure ? 443 : 80));
  const parsed = ipaddr.process(address);
  const range = parsed.range();
  const { allowed, exceptPorts } = rules.toolLoopback;
  // A connection to the unspecified address reaches loopback too.
  if ((range === 'loopback' || range === 'unspecified') && exceptPorts.includes(port)) {
    return `port ${port} is the service's own storage`;
  }
  const listed = rules.toolHosts.some((host) => [url.hostname, `${url.hostname}:${port}`].includes(host.toLowerCase()));
  if (listed || (range === 'loopback' && allowed)) return undefined;

  const remedy = 'or ask the operator to add the host to the allowed tool hosts';
  const isPublic = range === 'unicast' && (parsed.kind() === 'ipv4' || parsed.match(GLOBAL_IPV6));
  if (!isPublic) return `its address is not public; use a public one, ${remedy}`;
  return secure ? undefined : `it is plain HTTP; use HTTPS, ${remedy}`;
}
