import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { BUNDLE_NAMES } from '../../infra/aws/bundles.ts';

// biome-ignore lint/suspicious/noExplicitAny: tests reach into whatever a template holds
export type Json = any;

export const ROOT = resolve(import.meta.dirname, '../..');
export const run = promisify(execFile);

/** For tests that need the bundles to exist, whatever they hold. test/deployed builds and runs fresh ones. */
export async function buildFunctions() {
  const missing = BUNDLE_NAMES.filter((name) => !existsSync(join(ROOT, 'dist/functions', name, 'index.mjs')));
  if (missing.length > 0) await run(process.execPath, ['infra/build/index.ts', ...missing], { cwd: ROOT });
}

/** A template's value with its intrinsics flattened to text: a reference becomes `<LogicalId>` or `<LogicalId.Arn>`. */
function flatten(value: Json): Json {
  if (Array.isArray(value)) return value.map(flatten);
  if (typeof value !== 'object' || value === null) return value;
  if (value.Ref) return `<${value.Ref}>`;
  if (value['Fn::GetAtt']) return `<${value['Fn::GetAtt'].join('.')}>`;
  if (value['Fn::Join']) return flatten(value['Fn::Join'][1]).join(value['Fn::Join'][0]);
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, flatten(inner)]));
}

const STATE = ['DynamoDB::Table', 'S3::Bucket', 'SQS::Queue', 'SecretsManager::Secret', 'ApiGateway::RestApi'];

export type Reader = ReturnType<typeof readTemplate>;

/** Finds resources by type and by the beginning of their logical id, after `prefix`. */
export function readTemplate(template: Json, prefix = '') {
  const { Resources, Outputs } = flatten(template);
  const all = (type: string, name = ''): Json[] =>
    Object.entries<Json>(Resources)
      .filter(([id, { Type }]) => Type === `AWS::${type}` && id.startsWith(prefix + name))
      .map(([id, { Properties, ...rest }]) => ({ id, ref: `<${id}>`, arn: `<${id}.Arn>`, ...rest, ...Properties }));
  const one = (type: string, name = ''): Json => {
    const found = all(type, name);
    if (found.length !== 1) throw new Error(`${found.length} resources of type ${type} are called ${prefix}${name}`);
    return found[0];
  };
  const titled = (name: string) => name.replace(/^./, (letter) => letter.toUpperCase());
  const statements = (name: string): Json[] => one('IAM::Policy', `${titled(name)}Role`).PolicyDocument.Statement;
  const pathOf = (ref: string): string => {
    const resource = Resources[ref.slice(1, -1)];
    return resource ? `${pathOf(resource.Properties.ParentId)}/${resource.Properties.PathPart}` : '';
  };
  return {
    all,
    one,
    statements,
    size: Object.keys(Resources).filter((id) => id.startsWith(prefix)).length,
    /** The logical ids of what a deployment could not afford to have replaced. */
    stateIds: () => STATE.flatMap((type) => all(type).map(({ id }) => id)),
    lambda: (name: string) => one('Lambda::Function', `${titled(name)}Function`),
    methods: () => all('ApiGateway::Method').map((method) => ({ ...method, path: pathOf(method.ResourceId) || '/' })),
    output: (name: string) => Object.entries<Json>(Outputs).find(([id]) => id.startsWith(prefix + name))?.[1].Value,
    /** What a function's role allows without a condition, as "action resource". */
    allowed: (name: string): string[] =>
      statements(name)
        .filter(({ Effect, Condition }) => Effect === 'Allow' && !Condition)
        .flatMap(({ Action, Resource }) =>
          [Action].flat().flatMap((action) => [Resource].flat().map((resource) => `${action} ${resource}`)),
        ),
  };
}
