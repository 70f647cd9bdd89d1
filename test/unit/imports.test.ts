import { globSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';

const ROOT = join(import.meta.dirname, '../..');

/** `to` is a path from the root, or a package. */
interface Import {
  from: string;
  to: string;
  names: string;
  typeOnly: boolean;
}

const STATIC = /^(?:import|export) (type )?(?:([^;'()=]*?) from )?'([^']+)'/gm;
const DYNAMIC = /\bimport\('([^']+)'\)/g;

function importsOf(from: string, source: string): Import[] {
  const resolve = (to: string) => (to.startsWith('.') ? join(dirname(from), to) : to);
  return [
    ...[...source.matchAll(STATIC)].map(([, type, names = '', to]) => ({ to, names, typeOnly: Boolean(type) })),
    ...[...source.matchAll(DYNAMIC)].map(([, to]) => ({ to, names: '*', typeOnly: false })),
  ].map((found) => ({ ...found, from, to: resolve(found.to) }));
}

const sources = new Map(
  globSync('{infra,functions,shared}/**/*.{ts,tsx}', { cwd: ROOT }).map((file) => [
    file,
    readFileSync(join(ROOT, file), 'utf8'),
  ]),
);
const imports = [...sources].flatMap(([file, source]) => importsOf(file, source));

const shown = (found: Import[]) => found.map(({ from, to }) => `${from} -> ${to}`);
const between = (from: RegExp, to: RegExp) => imports.filter((one) => from.test(one.from) && to.test(one.to));
const filesWith = (place: RegExp, code: RegExp) =>
  [...sources].filter(([file, source]) => place.test(file) && code.test(source)).map(([file]) => file);

/** Every import that runs when the files of a folder are loaded. */
function loadedBy(folder: string): Import[] {
  const files = new Set([...sources.keys()].filter((file) => file.startsWith(folder)));
  expect(files.size).toBeGreaterThan(0);
  const loaded: Import[] = [];
  for (const file of files) {
    for (const one of imports.filter(({ from, typeOnly }) => from === file && !typeOnly)) {
      loaded.push(one);
      files.add(one.to);
    }
  }
  return loaded;
}

test('every form of import is seen', () => {
  const source = `import {\n  a,\n} from '../a.ts';\nimport type { B } from 'b';\nimport 'c';\nexport * from './d.ts';\nimport('e');`;
  expect(importsOf('x/y/z.ts', source).map(({ to }) => to)).toEqual(['x/a.ts', 'b', 'c', 'x/y/d.ts', 'e']);
});

test('imports run from infra to functions to shared, and never to tests', () => {
  expect(shown(between(/^shared/, /^(infra|#?functions)\//))).toEqual([]);
  expect(shown(between(/^functions/, /^infra\//))).toEqual([]);
  expect(shown(between(/^/, /^test\//))).toEqual([]);
});

test('no file imports itself, however indirectly, not even for a type', () => {
  const reached = (start: string) => {
    const files = new Set(importsOf(start, sources.get(start)).map(({ to }) => to));
    for (const file of files) for (const { from, to } of imports) if (from === file) files.add(to);
    return files;
  };
  expect([...sources.keys()].filter((file) => reached(file).has(file))).toEqual([]);
});

test('a tool reaches neither the run nor the session that calls it', () => {
  expect(shown(between(/^functions\/worker\/(tools|models)\//, /worker\/(run|session|step|calls)\//))).toEqual([]);
});

test('no function imports another', () => {
  const crossing = between(/^functions/, /^functions\//).filter(
    ({ from, to }) => from.split('/')[1] !== to.split('/')[1],
  );
  expect(shown(crossing)).toEqual([]);
});

test.each([
  ['contract', /^shared\/(?!contract\/)/],
  ['session', /^shared\/(?!(contract|session)\/)/],
  ['client', /^shared\/(?!(contract|client)\/)/],
  ['store', /^shared\/(views|runs|http|client)\//],
  ['views', /^shared\/(runs|http|client)\//],
  ['runs', /^shared\/(http|client)\//],
])('shared/%s imports no layer above it', (folder, above) => {
  expect(shown(between(new RegExp(`^shared/${folder}/`), above))).toEqual([]);
});

test('shared/session has no I/O, clock or chance', () => {
  const outside = loadedBy('shared/session/').filter(({ to }) => !sources.has(to) && to !== 'zod');
  expect(shown(outside.filter(({ names }) => names !== '{ createHash }'))).toEqual([]);
  const impure = /\basync (function|\*|\()|\b(Date\.now|Math\.random|fetch|setTimeout)\(|new Date\(\)|\bprocess\.\w/;
  expect(filesWith(/^shared\/session\//, impure)).toEqual([]);
});

test('only shared/store sends commands to DynamoDB, SQS and S3, or reads their errors', () => {
  const service = /^(functions|shared)\/(?!store\/)/;
  const sdk = between(service, /^@aws-sdk\/(client-(dynamodb|sqs|s3)|lib-dynamodb)$/);
  expect([...new Set(sdk.map(({ from }) => from))]).toEqual(['shared/runtime/clients.ts']);
  expect(filesWith(/^shared\/runtime\/clients\.ts/, /Command\b/)).toEqual([]);
  expect(filesWith(service, /ConditionalCheckFailed|NoSuchKey/)).toEqual([]);
  expect(shown(between(service, /^shared\/store\/(table|partitions|expressions|bucket)\.ts/))).toEqual([]);
});

test('shared/client loads nothing of AWS or Node', () => {
  expect(shown(loadedBy('shared/client/').filter(({ to }) => /^(node:|@aws|@smithy|aws-)/.test(to)))).toEqual([]);
});

test("of the service's code, only a function's entry file reads the environment", () => {
  // The document reader's process is handed Lambda's library path, which is no setting of the service.
  expect(filesWith(/^(shared\/|functions\/(?!\w+\/index\.ts))/, /process\.env(?!\.LD_LIBRARY_PATH)/)).toEqual([]);
});
