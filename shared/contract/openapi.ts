import { STATUS_CODES } from 'node:http';
import * as z from 'zod';
import {
  createDocument,
  type ZodOpenApiContentObject,
  type ZodOpenApiOperationObject,
  type ZodOpenApiPathsObject,
} from 'zod-openapi';
import manifest from '../../package.json' with { type: 'json' };
import { Agent, Attachment } from './agents.ts';
import { JsonObject } from './common.ts';
import { Link } from './files.ts';
import { HEADERS, type Route } from './route.ts';
import { PATH_PARAMETERS, parametersOf, ROUTES } from './routes.ts';
import { Run } from './runs.ts';
import { Delta, ExportLine } from './streamed.ts';
import { Thread } from './threads.ts';
import { Webhook, WebhookEvent } from './webhooks.ts';

const FaultSchema = z
  .object({ code: z.string(), path: z.array(z.union([z.string(), z.int()])), values: JsonObject })
  .meta({ id: 'Fault', description: 'A field at fault, for a program that words its own messages.' });

const ProblemSchema = z
  .object({
    type: z.string(),
    title: z.string(),
    status: z.int(),
    code: z.string(),
    detail: z.string(),
    faults: z.array(FaultSchema).optional(),
  })
  .meta({ id: 'Problem' });

const OpenAiError = z
  .object({
    error: z.object({ message: z.string(), type: z.string(), param: z.string().nullable(), code: z.string() }),
  })
  .meta({ id: 'OpenAiError' });

const JsonRpcError = z
  .object({
    jsonrpc: z.literal('2.0'),
    id: z.union([z.string(), z.number(), z.null()]).optional(),
    error: z.object({ code: z.int(), message: z.string(), data: z.unknown().optional() }),
  })
  .meta({ id: 'JsonRpcError' });

/** The gateway's own errors are problems on every route. */
function errors({ dialect }: Route): ZodOpenApiContentObject {
  return {
    ...(dialect && { 'application/json': { schema: { openai: OpenAiError, mcp: JsonRpcError }[dialect] } }),
    'application/problem+json': { schema: ProblemSchema },
  };
}

function success(route: Route, status: number): ZodOpenApiContentObject | undefined {
  const { answer, mayStream } = route;
  if (status >= 400) return errors(route);
  if (typeof answer === 'string')
    return { [answer]: {}, ...(route.mayLink && { 'application/json': { schema: Link } }) };
  // A route that may stream answers 202 to a notification, with nothing.
  if (!answer || (mayStream && status === 202)) return undefined;
  return { 'application/json': { schema: answer }, ...(mayStream && { 'text/event-stream': {} }) };
}

function someHeaders(descriptions: Record<string, string | false | undefined>): z.ZodObject | undefined {
  const described = Object.entries(descriptions).flatMap(([name, description]) =>
    description ? [[name, z.string().optional().describe(description)]] : [],
  );
  return described.length > 0 ? z.object(Object.fromEntries(described)) : undefined;
}

function successHeaders({ answer, headers = [], dialect, statuses }: Route): z.ZodObject | undefined {
  const isRepeatable = headers.includes('Idempotency-Key');
  const chats = isRepeatable && dialect === 'openai';
  const makesRun = chats || (isRepeatable && answer === Run);
  const changesThread = isRepeatable && answer === Thread;
  return someHeaders({
    ETag: (answer === Agent || answer === Attachment || answer === Webhook) && 'For `If-Match`.',
    Location: makesRun ? "The run's URL." : changesThread && statuses.includes(201) && "The new thread's URL.",
    'Idempotent-Replayed': (makesRun || changesThread) && '`true` if an earlier request did the work.',
    'X-Thread-Id': chats && 'The thread that the run is in.',
    'X-Run-Id': chats && "The run's id.",
  });
}

/** Groups operations by the last collection in their path, or by their door. */
function tagOf({ path, dialect }: Route): string {
  if (/\/(delegations|messages)$/.test(path)) return 'runs';
  return (
    dialect ??
    path.match(/keys|owners|webhooks|workspaces|agents|attachments|threads|runs|sessions/g)?.at(-1) ??
    'service'
  );
}

function whoMay({ access, owners }: Route): string {
  if (access === 'public') return 'Needs no key.';
  if (access === 'root') return 'Needs the root key.';
  const anyOf = (scopes: readonly string[]): string => scopes.map((scope) => `\`${scope}\``).join(' or ');
  const needs = access === 'key' ? 'Needs any key.' : `Needs the scope ${anyOf(access)}.`;
  return `${needs} ${owners ? `Open to owner keys with ${anyOf(owners)}.` : 'Closed to owner keys.'}`;
}

function operation(operationId: string, route: Route): ZodOpenApiOperationObject {
  const { body } = route;
  return {
    operationId,
    summary: route.summary,
    description: [route.description, whoMay(route)].filter(Boolean).join(' '),
    tags: [tagOf(route)],
    ...(route.access === 'public' && { security: [] }),
    requestParams: {
      path: z.object(Object.fromEntries(parametersOf(route.path).map((name) => [name, PATH_PARAMETERS[name]]))),
      query: route.query ?? z.object({}),
      header:
        someHeaders(Object.fromEntries((route.headers ?? []).map((name) => [name, HEADERS[name]]))) ?? z.object({}),
    },
    requestBody: body && { required: !body.safeParse({}).success, content: { 'application/json': { schema: body } } },
    responses: {
      ...Object.fromEntries(
        route.statuses.map((status) => [
          status,
          { description: STATUS_CODES[status], headers: successHeaders(route), content: success(route, status) },
        ]),
      ),
      default: {
        description: 'An error',
        headers: someHeaders({ 'Retry-After': 'With 429: the seconds to wait.' }),
        content: errors(route),
      },
    },
  };
}

/** Without `servers`, which depends on where it is asked for. */
export function openApiDocument(): Record<string, unknown> {
  const paths: ZodOpenApiPathsObject = {};
  for (const [id, route] of Object.entries<Route>(ROUTES)) {
    paths[route.path] = { ...paths[route.path], [route.method.toLowerCase()]: operation(id, route) };
  }
  const document = createDocument(
    {
      openapi: '3.1.0',
      info: { title: 'Subthread', version: manifest.version, description: manifest.description },
      security: [{ key: [] }],
      components: {
        schemas: { Delta, ExportLine, WebhookEvent },
        securitySchemes: { key: { type: 'http', scheme: 'bearer' } },
      },
      paths,
    },
    {
      override: ({ jsonSchema, io }) => {
        // Answers are open: later releases may add fields.
        if (io === 'output' && jsonSchema.additionalProperties === false) delete jsonSchema.additionalProperties;
        if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
        if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
        if (jsonSchema.format === 'date-time') delete jsonSchema.pattern;
        // Python's regular expressions, and so its validators and generated clients, have no \p.
        jsonSchema.pattern &&= jsonSchema.pattern.replace('\\p{Cc}\\p{Cs}', '\\x00-\\x1f\\x7f-\\x9f');
      },
    },
  );
  return { ...document };
}
