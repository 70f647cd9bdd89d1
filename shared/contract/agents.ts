import * as z from 'zod';
import { JsonObject, OutputSchema, openEnum, readOnly, Slug, Text, Timestamp } from './common.ts';
import { type FaultCode, fault } from './faults.ts';
import { AGENT_LIMITS, CONTEXT_TOKENS, LIMITS, type LimitName } from './limits.ts';
import { mentionsSecret, PLACEHOLDER, SecretName } from './secrets.ts';

export const DELIVERABLE_TOOLS = ['write_deliverable', 'edit_deliverable', 'read_deliverable'] as const;
export const READ_MORE_TOOL = 'read_more';

/** Names that no tool and no attachment may take. */
export const BUILT_IN_TOOLS: readonly string[] = [...DELIVERABLE_TOOLS, READ_MORE_TOOL];

export { OFFLINE_MODEL } from './offline-model.ts';

export const ModelName = z
  .string()
  .regex(/^[a-z]+\/[A-Za-z0-9][\w.:@/+-]{0,199}$/, 'use "provider/model", such as "offline/echo"');

export const REASONING_EFFORTS = ['none', 'low', 'medium', 'high'] as const;
export type ReasoningEffort = (typeof REASONING_EFFORTS)[number];

const Name = Text.max(200);

const TargetUrl = z
  .url({ protocol: /^https?$/, error: 'use an http or https URL', abort: true })
  .max(2048)
  .refine(
    (url) => {
      const { username, password } = new URL(url);
      return !username && !password;
    },
    fault('credentials_in_url', 'holds a user name or password, which would be shown; send credentials in "headers"'),
  )
  .refine(
    (url) => !mentionsSecret(url),
    fault('credentials_in_url', 'cannot hold a secret, as a URL is shown and logged; send it in "headers"'),
  );

const OWN_HEADERS =
  /^(host|connection|keep-alive|upgrade|expect|te|trailer|transfer-encoding|accept-encoding|content-(length|type)|idempotency-key|x-(workspace|thread|run)-id)$/i;

const SecretHeaders = z
  .record(z.string(), z.string().regex(/^[\t -~]{0,8192}$/, 'use up to 8,192 printable ASCII characters'))
  .superRefine((headers, context) => {
    const seen = new Set<string>();
    const refuse = (name: string, code: FaultCode, message: string): void =>
      context.addIssue({ code: 'custom', path: [name], message, params: { code } });
    for (const [name, value] of Object.entries(headers)) {
      if (!/^[\w!#$%&'*+.^`|~-]{1,128}$/.test(name)) {
        refuse(name, 'invalid', 'is no HTTP header name; use letters and "-"');
      } else if (OWN_HEADERS.test(name)) {
        refuse(name, 'reserved', 'is set by Subthread; remove it');
      } else if (seen.has(name.toLowerCase())) {
        refuse(name, 'repeated', 'stands twice, as case does not count; remove one');
      } else if (mentionsSecret(value.replace(PLACEHOLDER, ''))) {
        refuse(name, 'broken_placeholder', 'has a broken placeholder; write {{secrets.name}}');
      }
      seen.add(name.toLowerCase());
    }
  })
  .meta({
    writeOnly: true,
    description:
      'Never shown. Left out, the stored ones are kept; `{}` removes them. In a value, `{{secrets.name}}` stands for one of the `secrets` of the run.',
  });

const target = {
  url: TargetUrl,
  headers: SecretHeaders.optional(),
  headerNames: z
    .unknown()
    .optional()
    .meta({ description: 'Sent back without `headers`, it names stored headers that must be kept.' }),
  ...readOnly('secretNames'),
};
const shownTarget = {
  url: z.string(),
  headerNames: z.array(z.string()),
  secretNames: z
    .array(z.string())
    .optional()
    .meta({ description: 'The secrets that its headers take. Absent when none.' }),
};

/** The operator's name for a Lambda function. */
export const FunctionName = z
  .string()
  .regex(/^[A-Za-z0-9][\w-]{0,63}$/, 'use a name of 1 to 64 letters, digits, "_" and "-", not an ARN');

/** The slips that a provider would answer with a refusal of every run. The rest of a schema is the model's to read. */
const SchemaOutline = z.object({
  properties: z.record(z.string(), z.union([JsonObject, z.boolean()])).optional(),
  required: z.array(z.string()).optional(),
});

const namedTool = {
  name: z
    .string()
    .regex(/^[a-zA-Z0-9_-]{1,64}$/, 'use 1 to 64 of a-z, A-Z, 0-9, "_" and "-"')
    .refine(
      (name) => !BUILT_IN_TOOLS.includes(name),
      fault('reserved', 'is the name of a built-in tool; choose another'),
    ),
  description: Text.max(4096),
  inputSchema: JsonObject.refine(
    (schema) => (schema.type ?? 'object') === 'object',
    fault('not_an_object_schema', 'must describe an object; wrap it in {"type": "object", "properties": {…}}'),
  ).refine(
    (schema) => SchemaOutline.safeParse(schema).success,
    fault(
      'unusable_schema',
      'is no JSON Schema; "properties" must map names to schemas, and "required" must list names',
    ),
  ),
};
const Approval = z.union([z.boolean(), z.literal('owner')], 'use true, false or "owner"').meta({
  description: 'Each call waits until someone approves it. With `owner`, an owner key may do that too.',
});
export type Approval = z.infer<typeof Approval>;
const httpTool = { type: z.literal('http'), ...namedTool, approval: Approval.optional() };
const clientTool = { type: z.literal('client'), ...namedTool };
const lambdaTool = {
  type: z.literal('lambda'),
  ...namedTool,
  approval: Approval.optional(),
  function: FunctionName.meta({ description: "A name from the deployment's `toolFunctions`." }),
  secrets: z
    .array(SecretName)
    .max(LIMITS.secrets)
    .optional()
    .meta({ description: "The run's secrets that the function is sent." }),
};
const McpNames = z.array(z.string().min(1).max(128)).max(128);
const mcpTool = {
  type: z.literal('mcp'),
  allow: McpNames.optional(),
  approval: z.union([Approval, McpNames], 'use true, "owner", or a list of the names of its tools').optional(),
};
const deliverablesTool = { type: z.literal('deliverables') };

export const ToolInput = z.discriminatedUnion(
  'type',
  [
    z.strictObject({ ...httpTool, ...target }),
    z.strictObject(lambdaTool),
    z.strictObject(clientTool),
    z.strictObject({ ...mcpTool, ...target }),
    z.strictObject(deliverablesTool),
  ],
  { error: 'use an object whose "type" is "client", "lambda", "http", "mcp" or "deliverables"' },
);
export type ToolInput = z.infer<typeof ToolInput>;

/** What tells a tool from the agent's others. */
export function toolName(tool: ToolInput): string {
  if ('name' in tool) return tool.name;
  return tool.type === 'mcp' ? tool.url : tool.type;
}

/** Whether an earlier one of `tools` has the name of `tool`. HTTP, Lambda and client tools share one space of names. */
export function isRepeated(tool: ToolInput, index: number, tools: ToolInput[]): boolean {
  return tools
    .slice(0, index)
    .some((other) => 'name' in other === 'name' in tool && toolName(other) === toolName(tool));
}

export const Tool = z
  .discriminatedUnion('type', [
    z.object({ ...httpTool, ...shownTarget }),
    z.object(lambdaTool),
    z.object(clientTool),
    z.object({ ...mcpTool, ...shownTarget }),
    z.object(deliverablesTool),
  ])
  .meta({ id: 'Tool' });
export type Tool = z.infer<typeof Tool>;

const limits = Object.fromEntries(
  Object.entries(AGENT_LIMITS).map(([name, { min, max }]) => [name, z.int().min(min).max(max)]),
) as Record<LimitName, z.ZodInt>;

/** PUT replaces an agent with this; PATCH changes the fields that are present, and the limits that are. */
export const AgentInput = z
  .strictObject({
    name: Name,
    instructions: z.string(),
    model: ModelName.nullable().meta({ description: "null: the deployment's default model." }),
    fallbackModels: z
      .array(ModelName)
      .max(LIMITS.fallbackModels)
      .nullable()
      .meta({ description: 'Tried in order when the model is throttled, down, out of quota or unknown.' }),
    temperature: z.number().min(0).max(2).nullable().meta({ description: "null: the model's own default." }),
    reasoningEffort: z.enum(REASONING_EFFORTS).nullable().meta({ description: "null: the model's own default." }),
    outputSchema: OutputSchema.nullable(),
    tools: z.array(ToolInput).max(LIMITS.toolsPerAgent),
    limits: z.strictObject(limits).partial(),
    contextTokens: z.int().min(CONTEXT_TOKENS.min).max(CONTEXT_TOKENS.max),
    endpoint: z.strictObject(target).nullable(),
    ...readOnly('id', 'version', 'etag', 'createdAt', 'updatedAt'),
  })
  .partial()
  .meta({ id: 'AgentInput' });
export type AgentInput = z.infer<typeof AgentInput>;

const versioned = { etag: z.string(), createdAt: Timestamp, updatedAt: Timestamp };

export const Agent = z
  .object({
    id: z.string(),
    name: z.string(),
    instructions: z.string(),
    model: z.string().nullable(),
    fallbackModels: z.array(z.string()),
    temperature: z.number().nullable(),
    reasoningEffort: openEnum(REASONING_EFFORTS).nullable(),
    outputSchema: JsonObject.nullable(),
    tools: z.array(Tool),
    limits: z.object(limits),
    contextTokens: z.int(),
    endpoint: z.object(shownTarget).nullable(),
    version: z.int().meta({ description: 'Starts at 1, and is raised by each save that changes something.' }),
    ...versioned,
  })
  .meta({ id: 'Agent' });
export type Agent = z.infer<typeof Agent>;

const SESSION_MODES = ['shared', 'isolated'] as const;
export type SessionMode = (typeof SESSION_MODES)[number];

const attachmentInput = z.strictObject({
  target: Slug,
  name: Name.optional(),
  description: Text.max(4096).meta({ description: 'When to use the sub-agent. The parent model reads it.' }),
  sessionMode: z.enum(SESSION_MODES).optional(),
  approval: Approval.optional(),
  ...readOnly('id', 'parent', 'etag', 'createdAt', 'updatedAt'),
});
export const AttachmentInput = attachmentInput.meta({ id: 'AttachmentInput' });
export type AttachmentInput = z.infer<typeof AttachmentInput>;

export const AttachmentPatch = attachmentInput.partial().meta({ id: 'AttachmentPatch' });
export type AttachmentPatch = z.infer<typeof AttachmentPatch>;

export const Attachment = z
  .object({
    id: z.string(),
    parent: z.string(),
    target: z.string(),
    name: z.string(),
    description: z.string(),
    sessionMode: openEnum(SESSION_MODES),
    approval: Approval,
    ...versioned,
  })
  .meta({ id: 'Attachment' });
export type Attachment = z.infer<typeof Attachment>;

/** Everything under an agent, as a graph: an agent that is attached twice stands once. */
export const AgentTree = z
  .object({
    root: z.string(),
    agents: z.array(
      z.object({ id: z.string(), name: z.string(), model: z.string().nullable(), endpoint: z.boolean() }),
    ),
    attachments: z.array(Attachment),
  })
  .meta({ id: 'AgentTree' });
export type AgentTree = z.infer<typeof AgentTree>;
