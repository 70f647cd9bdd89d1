import { isDeepStrictEqual } from 'node:util';
import { Document, visit } from 'yaml';
import type { Agent, Attachment, Tool, Webhook } from '../../../shared/client/index.ts';
import { EVENT_TYPES } from '../../../shared/contract/webhooks.ts';
import { definitionOf } from '../apply/changes.ts';
import { escapeVariables } from '../apply/variables.ts';

export interface ApplyFile {
  value: object;
  /** The environment variables that stand for header values, each with the run's secrets that its headers take. */
  variables: Map<string, string[]>;
}

type Remote = NonNullable<Agent['endpoint']>;

/** The fields that differ from what `apply` would give them if they were left out. */
function without(defaults: unknown, fields: object): Record<string, unknown> {
  const isDefault = (name: string, value: unknown): boolean => isDeepStrictEqual(value, Object(defaults)[name]);
  return Object.fromEntries(Object.entries(fields).filter(([name, value]) => !isDefault(name, value)));
}

/**
 * A name such as `HEADER_WRITER_LOOKUP_X_KEY`. Two headers never share one, even if their parts differ only in punctuation.
 * Whoever made the agent chose the parts. Without the prefix they could spell `SUBTHREAD_KEY` or `OPENAI_API_KEY`, and
 * `apply` would have that credential sent to the agent's URL.
 */
function newVariable(variables: ApplyFile['variables'], parts: string[], secretNames: string[]): string {
  const stem = ['HEADER', ...parts].join('_').toUpperCase().replace(/\W/g, '_');
  let name = stem;
  for (let count = 2; variables.has(name); count++) name = `${stem}_${count}`;
  variables.set(name, secretNames);
  return name;
}

/** `headerNames` stays beside the variables, so that `apply` keeps the stored values where those are not set. */
function remoteEntry(variables: ApplyFile['variables'], owner: string[], remote: Remote): object {
  const { headerNames, secretNames = [], ...fields } = remote;
  const headers = headerNames.map((name) => [name, `\${${newVariable(variables, [...owner, name], secretNames)}}`]);
  return {
    ...fields,
    url: escapeVariables(remote.url),
    ...(headers.length > 0 && { headers: Object.fromEntries(headers), headerNames }),
  };
}

function attachmentEntry({ id, target, name, description, sessionMode, approval }: Attachment): [string, object] {
  return [id, without({ name: id, approval: false }, { target, name, description, sessionMode, approval })];
}

function agentEntry(variables: ApplyFile['variables'], agent: Agent, attachments: Attachment[]): [string, object] {
  const { id, version: _, etag: __, createdAt: ___, updatedAt: ____, ...fields } = agent;
  const defaults = definitionOf(id, {});
  const toolEntry = (tool: Tool): object =>
    'url' in tool
      ? remoteEntry(variables, [id, tool.type === 'mcp' ? new URL(tool.url).hostname : tool.name], tool)
      : tool;
  const entry = {
    ...fields,
    tools: agent.tools.map(toolEntry),
    limits: without(defaults.limits, agent.limits),
    endpoint: agent.endpoint && remoteEntry(variables, [id], agent.endpoint),
    attachments: Object.fromEntries(attachments.map(attachmentEntry)),
  };
  return [id, without({ ...defaults, limits: {}, attachments: {} }, entry)];
}

function webhookEntry({ id, url, events, agents }: Webhook): [string, object] {
  return [id, without({ events: [...EVENT_TYPES], agents: null }, { url: escapeVariables(url), events, agents })];
}

export function applyFile(agents: [Agent, Attachment[]][], webhooks: Webhook[]): ApplyFile {
  const variables: ApplyFile['variables'] = new Map();
  const value = {
    agents: Object.fromEntries(agents.map(([agent, attachments]) => agentEntry(variables, agent, attachments))),
    ...(webhooks.length > 0 && { webhooks: Object.fromEntries(webhooks.map(webhookEntry)) }),
  };
  return { value, variables };
}

/** A number that `parseJson` kept as text, as one that YAML can write. */
function asNumber(_: unknown, value: unknown): unknown {
  if (!JSON.isRawJSON(value)) return value;
  return /^-?\d+$/.test(value.rawJSON) ? BigInt(value.rawJSON) : Number(value.rawJSON);
}

export function toYaml({ value, variables }: ApplyFile): string {
  const document = new Document(value, asNumber, { aliasDuplicateObjects: false });
  visit(document, {
    Scalar(_, scalar) {
      // Without quotes, a schema's property of this name would be read as YAML's merge key.
      if (scalar.value === '<<') scalar.type = 'QUOTE_DOUBLE';
    },
  });
  const lines = [...variables].map(([name, secrets]) => {
    const taken = secrets.map((secret) => `{{secrets.${secret}}}`).join(', ');
    return `   ${name}${taken && ` (its tool's headers hold ${taken})`}`;
  });
  if (lines.length > 0) {
    document.commentBefore = [' Where these headers are not stored yet, set their values in:', ...lines].join('\n');
  }
  return document.toString({ lineWidth: 0 });
}
