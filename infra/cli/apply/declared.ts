import * as z from 'zod';
import { AgentInput, AttachmentInput } from '../../../shared/contract/agents.ts';
import { JsonObject, Slug } from '../../../shared/contract/common.ts';
import { check } from '../../../shared/contract/validate.ts';
import { WebhookInput } from '../../../shared/contract/webhooks.ts';
import type { Environment } from '../../../shared/runtime/settings.ts';
import type { Fault, Path, Source } from './source.ts';
import { expandVariables, type Unset } from './variables.ts';

export interface DeclaredAgent {
  input: AgentInput;
  attachments: Map<string, AttachmentInput>;
  /** Variables of headers that are left as they are stored. */
  unset: Unset[];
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

export function readDeclared(
  source: Source,
  env: Environment,
): { agents: Declared; webhooks: Map<string, WebhookInput> } {
  const faults: Fault[] = [];

  function parse<Value>(schema: z.ZodType<Value>, value: unknown, path: Path, skip: string[] = []): Value | undefined {
    const checked = check(schema, value, '');
    if ('value' in checked) return checked.value;
    for (const complaint of checked.complaints) {
      if (skip.includes(complaint.path.join('.'))) continue;
      const text = complaint.text.slice(complaint.text.indexOf(': ') + 2);
      faults.push({ path: [...path, ...complaint.path], text });
    }
    return undefined;
  }

  /** A field whose variable is not set has that fault, and none that follows from it. */
  function parseExpanded<Value>(schema: z.ZodType<Value>, fields: unknown, path: Path): [Value | undefined, Unset[]] {
    const { value, unset } = expandVariables(fields, env);
    const needed = unset.filter(({ keepsStored }) => !keepsStored);
    const skip = needed.map(({ field }) => field.join('.'));
    for (const { name, field } of needed) {
      faults.push({ path: [...path, ...field], text: `${name} is not set in the environment; set it.` });
    }
    return [parse(schema, value, path, skip), unset];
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
    const [entry, unset] = parseExpanded(AgentEntry, value, path);
    const { attachments: _, ...input } = entry ?? {};
    const attachments = new Map<string, AttachmentInput>();
    for (const [name, fields, inner] of entries(Object(value).attachments, [...path, 'attachments'])) {
      const attachment = parse(AttachmentInput, fields, inner);
      if (attachment) attachments.set(name, attachment);
    }
    declared.set(id, { input, attachments, unset });
  }
  const webhooks = new Map<string, WebhookInput>();
  for (const [id, value, path] of entries(Object(source.value).webhooks, ['webhooks'])) {
    const [input] = parseExpanded(WebhookInput, value, path);
    if (input) webhooks.set(id, input);
  }
  if (faults.length > 0) throw source.refuse(faults);
  return { agents: declared, webhooks };
}
