import { PLACEHOLDER } from '../../../shared/contract/secrets.ts';
import { topOf } from '../../../shared/runs/ancestors.ts';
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

const PLAIN_NAME = /^(accept(-.+)?|user-agent|cache-control|(.+-)?version)$/i;
const SECRET_NAME = /auth|key|token|secret|pass|cookie|session|sig|credential/i;
const PLAIN_WORDS = /^[a-z]{1,12}(, ?[a-z]{1,12})*$/i;

/** Hiding a value such as "2026-01-01" or "issues" would garble replies, and the names of an MCP server's tools. */
function isSetting(name: string, value: string): boolean {
  return PLAIN_NAME.test(name) || (!SECRET_NAME.test(name) && PLAIN_WORDS.test(value));
}

/** A server may quote a token without its scheme, one value of a cookie, or the password of Basic authentication. */
function partsOf(credential: string): string[] {
  // No credential contains a NUL character, so one can mark where a placeholder stood.
  const marked = credential.replace(PLACEHOLDER, '\0').trim();
  const [, scheme = '', token = marked] = /^([A-Za-z][\w-]*) +(\S+)$/.exec(marked) ?? [];
  const login = /^basic$/i.test(scheme) ? Buffer.from(token, 'base64').toString().split(/:(.*)/) : [];
  const pieces = token.split(/(?:\b[\w-]{1,64}="?)?\0/).map((piece) => piece.trim());
  const parameters = pieces.flatMap((piece) => piece.match(/(?<=="?)[^\s";,]+/g) ?? []);
  // Any other first word may be a part of the credential.
  const whole = /^(bearer|basic|token)$/i.test(scheme) ? [] : [marked];
  // Anything shorter, such as a language or a region, is no credential.
  return [...whole, ...pieces, ...parameters, ...login].filter(({ length }) => length >= SHORT);
}

/** The secrets of the run's tree, or the reason why it has none. */
async function treeSecrets({ services, store }: SessionScope, run: StoredRun): Promise<Map<string, string> | string> {
  // A tree that began with none may have been given some with the answer to a call.
  const top = await (run.secretsFrom ? store.runs.get(run.secretsFrom) : topOf(store, run));
  if (!top?.secrets) return run.secretsFrom ? 'the run that brought it has ended' : new Map();
  const opened = await openSecrets(services, store.ref, top.id, top.secrets);
  return opened ? new Map(Object.entries(opened)) : 'the key that encrypted it is gone';
}

/**
 * Decrypts the secrets and headers that an action may send. They are read again for each action, so a child that
 * outlives its tree's top-level run no longer has the secrets.
 */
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
    .filter(([name, value]) => !isSetting(name, value));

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
