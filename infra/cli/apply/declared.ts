import * as z from 'zod';
import { AgentInput, AttachmentInput } from '../../../shared/contract/agents.ts';
import { JsonObject, Slug } from '../../../shared/contract/common.ts';
import { check } from '../../../shared/contract/validate.ts';
import { WebhookInput } from '../../../shared/contract/webhooks.ts';
import type { Environment } from '../../../shared/runtime/settings.ts';
import type { Fault, Path, Source } from './source.ts';

export interface DeclaredAgent {
  input: AgentInput;
  attachments: Map<string, AttachmentInput>;
}

/** What the file asks for, by agent id. */
export type Declared = Map<string, DeclaredAgent>;

const byId = (example: string): z.ZodType<Record<string, unknown>> =>
  z.record(z.string(), z.unknown(), { error: `must map each id to its fields, as in ${example}` });

const Top = z.strictObject(
  { agents: byId('"agents: {planner: {instructions: …}}"'), webhooks: byId('"webhooks: {app: {url: …}}"').nullish() },
  { error: (issue) => (issue.code === 'invalid_type' ? 'must be an object with the field "agents"' : undefined) },
);
const AgentEntry = AgentInput.extend({
  attachments: byId('"attachments: {research: {target: …, description: …}}"').nullish(),
});

const VARIABLE = /\$(\$?)\{(\w+)\}/g;
/** Only these take variables. Instructions and schemas often hold `${…}` of their own. */
const TAKES_VARIABLES = /^(url|(endpoint|tools\.\d+)\.(url|headers\..+))$/;

export function readDeclared(
  source: Source,
  env: Environment,
): { agents: Declared; webhooks: Map<string, WebhookInput> } {
  const faults: Fault[] = [];

  function parse<Value>(schema: z.ZodType<Value>, value: unknown, path: Path): Value | undefined {
    const checked = check(schema, value, '');
    if ('value' in checked) return checked.value;
    for (const complaint of checked.complaints) {
      const text = complaint.text.slice(complaint.text.indexOf(': ') + 2);
      faults.push({ path: [...path, ...complaint.path], text });
    }
    return undefined;
  }

  function expand(value: unknown, agent: Path, field: Path = []): unknown {
    if (Array.isArray(value)) return value.map((item, index) => expand(item, agent, [...field, index]));
    if (typeof value === 'object' && value !== null) {
      return Object.fromEntries(
        Object.entries(value).map(([key, item]) => [key, expand(item, agent, [...field, key])]),
      );
    }
    if (typeof value !== 'string' || !TAKES_VARIABLES.test(field.join('.'))) return value;
    return value.replace(VARIABLE, (whole, escaped, name) => {
      if (escaped) return whole.slice(1);
      if (!env[name]) {
        faults.push({ path: [...agent, ...field], text: `${name} is not set in the environment; set it.` });
      }
      return env[name] || whole;
    });
  }

  function entries(map: unknown, path: Path): [string, unknown, Path][] {
    if (!JsonObject.safeParse(map).success) return [];
    return Object.entries(map as object).map(([id, value]) => {
      parse(Slug, id, [...path, id]);
      // A YAML key with nothing under it is null.
      return [id, value ?? {}, [...path, id]];
    });
  }

  const declared: Declared = new Map();
  parse(Object(source.value).webhooks ? Top.partial() : Top, source.value, []);
  for (const [id, value, path] of entries(Object(source.value).agents, ['agents'])) {
    const { attachments: _, ...input } = parse(AgentEntry, expand(value, path), path) ?? {};
    const attachments = new Map<string, AttachmentInput>();
    for (const [name, fields, inner] of entries(Object(value).attachments, [...path, 'attachments'])) {
      const attachment = parse(AttachmentInput, fields, inner);
      if (attachment) attachments.set(name, attachment);
    }
    declared.set(id, { input, attachments });
  }
  const webhooks = new Map<string, WebhookInput>();
  for (const [id, value, path] of entries(Object(source.value).webhooks, ['webhooks'])) {
    const input = parse(WebhookInput, expand(value, path), path);
    if (input) webhooks.set(id, input);
  }
  if (faults.length > 0) throw source.refuse(faults);
  return { agents: declared, webhooks };
}
