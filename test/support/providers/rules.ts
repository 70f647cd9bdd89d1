import type { Conversation } from './conversation.ts';
import type { Dialect } from './dialect.ts';
import { looksLike } from './media.ts';
import { traitsOf } from './models.ts';
import { hasOptional, isOpen, subschemas } from './schemas.ts';
import type { Message, Part } from './types.ts';

export type Rule =
  | 'lone-surrogate'
  | 'no-max-tokens'
  | 'temperature'
  | 'effort'
  | 'thinking-budget'
  | 'output-limit'
  | 'max-tokens-name'
  | 'tools-with-reasoning'
  | 'tools-when-streaming'
  | 'no-constrained-output'
  | 'output-root'
  | 'output-open'
  | 'output-optional'
  | 'output-bounds'
  | 'output-with-citations'
  | 'no-citations'
  | 'no-cache-points'
  | 'stored-item'
  | 'item-without-reasoning'
  | 'reasoning-without-item'
  | 'too-many-tools'
  | 'tool-schema-root'
  | 'forced-tool'
  | 'cache-points'
  | 'tool-name'
  | 'duplicate-tool'
  | 'tool-schema'
  | 'no-tool-config'
  | 'no-messages'
  | 'first-not-user'
  | 'last-not-user'
  | 'not-alternating'
  | 'empty-content'
  | 'blank-text'
  | 'blank-result'
  | 'call-id'
  | 'call-name'
  | 'call-input'
  | 'duplicate-call'
  | 'call-without-result'
  | 'result-without-call'
  | 'stale-signature'
  | 'no-media'
  | 'media-type'
  | 'media-bytes'
  | 'media-in-result'
  | 'document-without-text';

/** A provider enforces the rules that it has words for. `at` is a path in the neutral request. */
export type Wording = Partial<Record<Rule, ((at: string, subject: string) => string) | undefined>>;

export type Violation = [rule: Rule, at?: string, subject?: string];
type Violations = Generator<Violation>;

export interface Inspection {
  dialect: Dialect;
  conversation: Conversation;
  stale: Set<Part>;
  media: boolean;
  wellFormed: boolean;
}

const TOOL_NAME = /^[\w-]{1,64}$/;
const MAX_CACHE_POINTS = 4;
const MAX_TOOLS = 128;
const isBlank = (text: string) => !/\S/.test(text);
const isObject = (value: unknown) => typeof value === 'object' && value !== null && !Array.isArray(value);

export function firstBrokenRule(inspection: Inspection): { rule: Rule; message: string } | undefined {
  for (const check of [settings, output, tools, order, parts, pairing]) {
    for (const [rule, at = '', subject = ''] of check(inspection)) {
      const message = inspection.dialect.wording[rule]?.(at, subject);
      if (message) return { rule, message };
    }
  }
  return undefined;
}

function* settings({ conversation, wellFormed }: Inspection): Violations {
  const { model, maxOutputTokens, temperature, effort, forcesTool, cachePoints } = conversation;
  const traits = traitsOf(model);
  const hasTools = conversation.tools.length > 0;
  yield* conversation.violations;
  if (!wellFormed) yield ['lone-surrogate'];
  if (maxOutputTokens === undefined) yield ['no-max-tokens'];
  else if (maxOutputTokens > traits.outputLimit) {
    yield ['output-limit', String(maxOutputTokens), String(traits.outputLimit)];
  }
  const takesTemperature = traits.prefersResponses ? effort === 'none' : traits.temperature && effort !== 'budget';
  if (temperature !== undefined && !takesTemperature) yield ['temperature'];
  if (effort !== undefined && !traits.efforts.includes(effort)) yield ['effort', '', effort];
  if (hasTools && traits.prefersResponses && effort !== 'none') yield ['tools-with-reasoning', '', model];
  if (hasTools && conversation.stream && !traits.streamsTools) yield ['tools-when-streaming'];
  if (forcesTool && !traits.forcedTool) yield ['forced-tool'];
  if (conversation.wantsCitations && !traits.citations) yield ['no-citations'];
  if (cachePoints.length > 0 && !traits.cachePoints) yield ['no-cache-points'];
  if (cachePoints.length > MAX_CACHE_POINTS) yield ['cache-points', '', String(cachePoints.length)];
}

function* output({ conversation: { model, outputSchema, strictOutput, wantsCitations } }: Inspection): Violations {
  if (!outputSchema) return;
  if (!traitsOf(model).constrainedOutput) yield ['no-constrained-output'];
  if (wantsCitations) yield ['output-with-citations'];
  if (outputSchema.type !== 'object' && !traitsOf(model).schemaBlocksCalls) yield ['output-root'];
  if (strictOutput === false || traitsOf(model).schemaBlocksCalls) return;
  for (const schema of subschemas(outputSchema)) {
    if (isOpen(schema)) yield ['output-open'];
    if (hasOptional(schema)) yield ['output-optional'];
    if ('minimum' in schema || 'maximum' in schema) yield ['output-bounds'];
  }
}

function* tools({ conversation }: Inspection): Violations {
  const names = new Set<string>();
  for (const [index, { name, inputSchema }] of conversation.tools.entries()) {
    if (!TOOL_NAME.test(name)) yield ['tool-name', `tools.${index}`, name];
    if (names.has(name)) yield ['duplicate-tool', `tools.${index}`, name];
    if (inputSchema?.type !== 'object') yield ['tool-schema', `tools.${index}`, name];
    if (inputSchema?.anyOf ?? inputSchema?.oneOf ?? inputSchema?.allOf)
      yield ['tool-schema-root', `tools.${index}`, name];
    names.add(name);
  }
  if (names.size > MAX_TOOLS) yield ['too-many-tools', '', String(names.size)];
  const hasToolBlocks = ({ parts }: Message) => parts.some(({ type }) => type === 'call' || type === 'result');
  if (names.size === 0 && conversation.messages.some(hasToolBlocks)) yield ['no-tool-config'];
}

function* order({ conversation: { messages } }: Inspection): Violations {
  if (messages.length === 0) yield ['no-messages'];
  if (messages[0]?.role === 'assistant') yield ['first-not-user'];
  for (const [index, { role, parts }] of messages.entries()) {
    if (role === messages[index - 1]?.role) yield ['not-alternating', `messages.${index}`];
    if (parts.length === 0) yield ['empty-content', `messages.${index}`];
  }
  if (messages.at(-1)?.role === 'assistant') yield ['last-not-user'];
}

function* parts({ dialect, conversation, stale, media }: Inspection): Violations {
  if (conversation.system.some(({ text }) => isBlank(text))) yield ['blank-text', 'system'];
  const callIds = new Set<string>();
  for (const [index, message] of conversation.messages.entries()) {
    const hasText = message.parts.some(({ type }) => type === 'text');
    for (const [position, part] of message.parts.entries()) {
      const at = `messages.${index}.content.${position}`;
      const file = conversation.files.get(part);
      if (part.type === 'text' && isBlank(part.text)) yield ['blank-text', at];
      if (part.type === 'reasoning' && stale.has(part)) yield ['stale-signature', at];
      if (part.type === 'result' && isBlank(part.text)) {
        const next = message.parts[position + 1];
        if (!next || !conversation.files.get(next)?.inResult) yield ['blank-result', at];
      }
      if (part.type === 'call') {
        if (!dialect.toolCallId.legal.test(part.id)) yield ['call-id', at, part.id];
        if (!TOOL_NAME.test(part.name)) yield ['call-name', at, part.name];
        if (!isObject(part.input)) yield ['call-input', at];
        if (callIds.has(part.id)) yield ['duplicate-call', at, part.id];
        callIds.add(part.id);
      }
      if (part.type === 'file' && file) {
        if (!media) yield ['no-media', at];
        if (!dialect.mediaTypes.includes(part.mediaType)) yield ['media-type', at, part.mediaType];
        if (!looksLike(part.mediaType, file.bytes)) yield ['media-bytes', at, part.mediaType];
        if (file.inResult) yield ['media-in-result', at];
        else if (!hasText && !part.mediaType.startsWith('image/')) yield ['document-without-text', at];
      }
    }
  }
}

/** After a run of assistant messages, each of its calls is answered once before anything else is said. */
function* pairing({ conversation: { messages, files } }: Inspection): Violations {
  const open = new Set<string>();
  let calledAt = '';
  const unanswered = (): Violation => ['call-without-result', calledAt, [...open].join(', ')];

  for (const [index, { role, parts }] of messages.entries()) {
    if (role === 'assistant' && messages[index - 1]?.role === 'user' && open.size > 0) yield unanswered();
    for (const [position, part] of parts.entries()) {
      if (part.type === 'call') {
        open.add(part.id);
        calledAt = `messages.${index}`;
      } else if (part.type === 'result') {
        if (role !== 'user' || !open.delete(part.id)) {
          yield ['result-without-call', `messages.${index}.content.${position}`, part.id];
        }
      } else if (role === 'user' && open.size > 0 && !files.get(part)?.inResult) {
        yield unanswered();
      }
    }
  }
  if (open.size > 0) yield unanswered();
}
