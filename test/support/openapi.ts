import { Ajv2020 } from 'ajv/dist/2020.js';
import addFormats from 'ajv-formats';
import { openApiDocument } from '../../shared/contract/openapi.ts';
import { createRouter } from '../../shared/http/router.ts';

/** The document leaves answers open for later releases. This release must send no field that it does not name. */
function closed(_name: string, value) {
  return value?.type === 'object' && value.properties ? { additionalProperties: false, ...value } : value;
}

const document = JSON.parse(JSON.stringify(openApiDocument(), closed));

/** Each operation of the OpenAPI document, with its method and path. */
export const operations = Object.entries(document.paths).flatMap(([path, methods]) =>
  Object.entries(methods).map(([method, operation]) => ({ ...operation, method: method.toUpperCase(), path })),
);

export const schemas = document.components.schemas;

const route = createRouter(operations);
const ajv = addFormats(new Ajv2020({ strict: false, validateSchema: false })).addSchema(document, 'api');

/** Throws unless `value` fits the schema at this place in the document. */
export function checkSchema(place: string[], value: unknown, what = place.join(' ')) {
  const pointer = place.map((part) => encodeURIComponent(part.replaceAll('/', '~1'))).join('/');
  const fits = ajv.getSchema(`api#/${pointer}`);
  if (fits(value)) return;
  const faults = fits.errors.map(({ instancePath, message, params }) => [instancePath, message, params]);
  throw new Error(`${what} does not fit the OpenAPI document: ${JSON.stringify(faults)}`);
}

/** Throws unless the document allows this answer. `path` is under the base URL; one that is no route passes. */
export function checkAnswer(method: string, path: string, answer: { status: number; headers: Headers; text: string }) {
  const operation = route(method, path.replace(/[?#].*/s, ''))?.route;
  if (!operation) return;
  const { status, headers, text } = answer;
  const type = headers.get('Content-Type')?.split(';')[0];
  const what = `The answer ${status} (${type ?? 'no type'}) of ${operation.operationId}`;

  const name = status in operation.responses || status < 400 ? String(status) : 'default';
  const response = operation.responses[name];
  const media = response?.content?.[type] ?? response?.content?.['*/*'];
  if (!response || (response.content ? !media : text)) throw new Error(`${what} is not in the OpenAPI document`);
  const place = ['paths', operation.path, method.toLowerCase(), 'responses', name, 'content', type, 'schema'];
  if (media?.schema) checkSchema(place, JSON.parse(text), what);
}
