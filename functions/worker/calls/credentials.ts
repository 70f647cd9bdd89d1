import { PLACEHOLDER } from '../../../shared/contract/secrets.ts';
import { openHeaders, openSecrets } from '../../../shared/runtime/sealing.ts';
import { type StoredAgent, targetsOf } from '../../../shared/store/records.ts';
import type { StoredRun } from '../../../shared/store/runs.ts';
import type { SessionScope } from '../session/scope.ts';
import { createHider, type Hider, SHORT } from '../tools/remote/hiding.ts';
import { ToolError } from '../tools/tool.ts';

/** The credentials that one action may send, and so must hide in whatever comes back. */
export interface Credentials {
  /** One of the tree's secrets. Throws a `ToolError` if the tree has none of that name. */
  secret(name: string): string;
  hide: Hider;
}

/** These hold no credential, and hiding their values would garble the dates and media types in a reply. */
const PLAIN_HEADERS = /^(accept(-.+)?|user-agent|cache-control|(.+-)?version)$/i;

/** A server may quote a token without its scheme, one value of a cookie, or the password of Basic authentication. */
function partsOf(credential: string): string[] {
  const [, scheme = '', token = ''] = /^\s*(?:([A-Za-z][\w-]*) +(?=\S+\s*$))?(.*)$/.exec(credential) ?? [];
  const login = /^basic$/i.test(scheme) ? Buffer.from(token, 'base64').toString() : '';
  const values = token.split(PLACEHOLDER).filter((_, index) => index % 2 === 0);
  const parameters = values.flatMap((text) => [...text.matchAll(/="?([^\s";,]+)/g)].map(([, value = '']) => value));
  const whole = values.map((text) => text.trim());
  // Anything shorter, such as a language or a region, is no credential.
  return [...whole, ...parameters, ...login.split(/:(.*)/)].filter(({ length }) => length >= SHORT);
}

/** The secrets of the run's tree, or the reason why it has none. */
async function treeSecrets({ services, store }: SessionScope, run: StoredRun): Promise<Map<string, string> | string> {
  const top = run.secretsFrom ? await store.runs.get(run.secretsFrom) : run;
  if (!top?.secrets) return run.secretsFrom ? 'the run that brought it has ended' : new Map();
  const opened = await openSecrets(services, store.ref, top.id, top.secrets);
  return opened ? new Map(Object.entries(opened)) : 'the key that encrypted it is gone';
}

/** They are read for each action and kept no longer, so a worker holds none once their tree has ended. */
export async function openCredentials(scope: SessionScope, run: StoredRun, agent: StoredAgent): Promise<Credentials> {
  const callsOut = agent.endpoint || agent.tools.some(({ type }) => type !== 'deliverables');
  const owner = { workspace: scope.workspace.id, agent: agent.id };
  const [secrets, ...headers] = await Promise.all([
    callsOut ? treeSecrets(scope, run) : new Map<string, string>(),
    ...targetsOf(agent).map((target) => openHeaders(scope.services, owner, target)),
  ]);
  const values = typeof secrets === 'string' ? [] : [...secrets.values()];
  const stored = headers
    .flatMap((opened) => Object.entries(opened ?? {}))
    .filter(([name]) => !PLAIN_HEADERS.test(name));

  return {
    secret(name) {
      const value = typeof secrets === 'string' ? undefined : secrets.get(name);
      if (value !== undefined) return value;
      const why = typeof secrets === 'string' ? secrets : 'the run was started without it';
      throw new ToolError(`No request was sent: it needs the secret "${name}", and ${why}.`);
    },
    hide: createHider([...values, ...values.flatMap(partsOf), ...stored.flatMap(([, value]) => partsOf(value))]),
  };
}
