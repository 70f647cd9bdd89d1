import type { APIGatewayProxyEvent } from 'aws-lambda';
import { isJsonObject, parseJson, withoutNulls } from '../contract/json.ts';
import { LIMITS } from '../contract/limits.ts';
import { Problem } from '../contract/problem.ts';
import type { Route } from '../contract/route.ts';
import { PATH_PARAMETERS, parametersOf } from '../contract/routes.ts';
import { DelegationInput, MessageInput } from '../contract/runs.ts';
import { clip } from '../contract/text.ts';
import { isDeeperThan, validate } from '../contract/validate.ts';
import { decode, encodingOf, whyUndecodable } from '../runtime/encoding.ts';

function unescaped(name: string, encoded: string): string {
  try {
    return decodeURIComponent(encoded);
  } catch {
    throw new Problem('invalid_request', `${name}: its percent-encoding is broken; write a "%" as "%25".`);
  }
}

/** API Gateway hands them over still encoded. */
export function readParameters(route: Route, event: APIGatewayProxyEvent): Record<string, string> {
  const read = (name: keyof typeof PATH_PARAMETERS): string =>
    validate(PATH_PARAMETERS[name], unescaped(name, event.pathParameters?.[name] ?? ''), name);
  return Object.fromEntries(parametersOf(route.path).map((name) => [name, read(name)]));
}

/** An empty value counts as absent, so that a loop can start with `?cursor=`. */
export function readQuery(route: Route, event: APIGatewayProxyEvent): unknown {
  const given = Object.entries(event.queryStringParameters ?? {}).filter(([, value]) => value !== '');
  if (route.query) return validate(route.query, Object.fromEntries(given), 'query');
  // Other protocols' clients add parameters of their own, and so do the monitors that poll a public route.
  const [unknown] = route.dialect || route.access === 'public' ? [] : given;
  if (!unknown) return undefined;
  throw new Problem(
    'invalid_request',
    `${clip(unknown[0], 120)}: is unknown; remove it, as this route takes no query.`,
  );
}

/** Numbers keep their digits in the caller's own data, such as `metadata`. The body's own fields are plain numbers. */
function parseBody(text: string): unknown {
  try {
    const body = parseJson(text);
    if (!isJsonObject(body)) return body;
    const plain = (value: unknown): unknown => (JSON.isRawJSON(value) ? Number(value.rawJSON) : value);
    return Object.fromEntries(Object.entries(body).map(([field, value]) => [field, plain(value)]));
  } catch (error) {
    // The parser goes on to quote the body, which may hold a secret.
    const [cause] = (error as Error).message.split(/, (?:\.{3})?"/);
    throw new Problem('malformed_json', `body: it is not JSON (${cause}); send one JSON object.`);
  }
}

/** A program may pass on a model's arguments, nulls and all. Nulls inside the caller's own data, such as `metadata`, stay. */
function withoutNullFields(body: unknown): unknown {
  if (!isJsonObject(body)) return body;
  const fields = Object.entries(body).filter(([, value]) => value !== null);
  return Object.fromEntries(fields.map(([name, value]) => [name, name === 'files' ? withoutNulls(value) : value]));
}

/** JSON, whatever the Content-Type says, but in the charset that it declares. No body is an empty object. */
export function readBody(route: Route, event: APIGatewayProxyEvent): unknown {
  if (!route.body) return undefined;
  const bytes = Buffer.from(event.body ?? '', event.isBase64Encoded ? 'base64' : 'utf8');
  if (bytes.length > LIMITS.requestBytes) {
    throw new Problem(
      'too_large',
      `body: it has ${bytes.length} bytes, and a request may have 4 MiB; send less at once.`,
    );
  }
  const encoding = encodingOf(bytes, event.headers['content-type']);
  const text = decode(bytes, encoding);
  if (text === undefined) throw new Problem('malformed_json', `body: it ${whyUndecodable(encoding)}.`);
  const body = parseBody(text || '{}');
  if (isDeeperThan(body, LIMITS.jsonDepth)) {
    throw new Problem('invalid_request', `body: it is nested more than ${LIMITS.jsonDepth} deep; flatten it.`);
  }
  const startsRun = route.body === DelegationInput || route.body === MessageInput;
  return validate(route.body, startsRun ? withoutNullFields(body) : body, 'body');
}

/** The URL that the caller reached the service at: with the stage, or a custom domain's base path. */
export function baseUrlOf({ headers, requestContext, resource }: APIGatewayProxyEvent): string {
  const segments = requestContext.path.replace(/\/+$/, '').split('/');
  const prefix = segments.slice(0, 1 - resource.split('/').length).join('/');
  return `${headers['x-forwarded-proto'] ?? 'https'}://${headers.host ?? requestContext.domainName}${prefix}`;
}
