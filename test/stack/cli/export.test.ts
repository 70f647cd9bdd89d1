// biome-ignore-all lint/suspicious/noTemplateCurlyInString: apply files write variables this way.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { afterEach, expect, test, vi } from 'vitest';
import { run as apply } from '../../../infra/cli/apply/index.ts';
import { run as exportFile } from '../../../infra/cli/export/index.ts';
import { run as versions } from '../../../infra/cli/versions.ts';
import { SubthreadClient } from '../../../shared/client/index.ts';
import { tempFolder } from '../../support/temp-folder.ts';
import { startService } from '../api/service.ts';

const { stack, api } = await startService({ env: { OPENAI_API_KEY: 'k' } });
afterEach(() => void vi.unstubAllEnvs());

let workspaces = 0;
async function workspace(scopes = ['configure', 'admin']) {
  const { key } = (await api.as(scopes, `w${++workspaces}`)).minted;
  /** What the command prints, or its refusal. */
  async function command(run, ...args: string[]): Promise<string> {
    using log = vi.spyOn(console, 'log').mockImplementation(() => {});
    using write = vi.spyOn(process.stdout, 'write').mockImplementation(() => true);
    const refusal = await run([...args, `--url=${stack.url}`, `--key=${key}`]).catch((error) => error.message);
    return refusal ?? [...write.mock.calls, ...log.mock.calls].join('\n');
  }
  return {
    client: new SubthreadClient({ url: stack.url, key }),
    export: (...args: string[]) => command(exportFile, ...args),
    versions: (...args: string[]) => command(versions, ...args),
    apply(text: string) {
      const file = join(tempFolder(), 'a.yaml');
      writeFileSync(file, text);
      return command(apply, file);
    },
  };
}

const PIECES = [
  ...'\n\n\r\t  :#-|>"\'\\%&*!{[$é🙂\0\x1b\x85\xa0\u2028\ufeff',
  ...['${A}', '$${A}', '---', '<<', 'null', '007', 'a'],
];
const text = fc.array(fc.constantFrom(...PIECES), { maxLength: 7 }).map((pieces) => pieces.join(''));
const visible = fc.tuple(text, text).map((around) => around.join('x'));
const url = fc.constantFrom('', '${A}', '$${A}', '$$${A}$', '#a').map((end) => `https://a.example/?q=${end}`);
const schema = fc
  .dictionary(
    fc.oneof(text, fc.constant('<<')),
    fc.record({ const: fc.oneof(text, fc.integer(), fc.constant(1e-7)) }),
    { maxKeys: 3 },
  )
  .map((properties) => ({ type: 'object', properties }));
const some = (fields) => fc.record(fields, { requiredKeys: [] });
const tools = fc
  .tuple(visible, schema, url, fc.boolean())
  .chain(([description, inputSchema, url, approval]) =>
    fc.subarray([
      { type: 'http', name: 'h', description, inputSchema, url, approval },
      { type: 'client', name: 'c', description, inputSchema },
      { type: 'mcp', url, allow: ['true'], approval: ['1'] },
      { type: 'deliverables' },
    ]),
  );
const agent = fc.oneof(
  {
    weight: 5,
    arbitrary: some({
      name: visible,
      instructions: text,
      model: fc.constant('openai/a:b'),
      fallbackModels: fc.constant(['offline/echo']),
      temperature: fc.constantFrom(0, 0.7),
      reasoningEffort: fc.constant('none'),
      outputSchema: schema,
      tools,
      limits: some({ maxSteps: fc.constantFrom(1, 25), maxDepth: fc.constant(0) }),
      contextTokens: fc.constantFrom(2_000, 100_000),
    }),
  },
  fc.record({ endpoint: fc.record({ url }) }),
);
const attachment = fc.record({
  name: visible,
  description: visible,
  sessionMode: fc.constantFrom('shared', 'isolated'),
  approval: fc.boolean(),
});

test('an export changes nothing where it came from, and makes the same agents elsewhere', async () => {
  vi.stubEnv('A', 'must not be used');
  const [staging, production] = [await workspace(), await workspace()];
  const setUp = fc.tuple(agent, agent, attachment, url, fc.constantFrom(undefined, ['run.ended']), fc.boolean());
  const property = fc.asyncProperty(setUp, async ([first, second, attached, url, events, json]) => {
    const agents = [await staging.client.agents.put('007', first), await staging.client.agents.put('null', second)];
    await staging.client.attachments.put('007', '1e3', { ...attached, target: 'null' });
    await staging.client.webhooks.put('app', { url, events, agents: events && ['007'] });
    const file = await staging.export(...(json ? ['--json'] : []));
    expect(await staging.apply(file)).toMatch(/\n0 changes made.$/);
    expect(await production.apply(file)).toMatch(/made.$/);
    expect(await production.export(...(json ? ['--json'] : []))).toBe(file);
    for (const { id, version, etag, createdAt, updatedAt, ...fields } of agents) {
      expect(await production.client.agents.get(id)).toMatchObject(fields);
    }
  });
  await fc.assert(property, { seed: 16, numRuns: 12, endOnFailure: true });
});

test('a 64-bit id in a schema keeps its digits through apply and export', async () => {
  const here = await workspace();
  const file = (id: string) =>
    `agents: { a: { outputSchema: { type: object, properties: { id: { const: ${id} } } } } }`;
  await here.apply(file('1311768467463790321'));
  expect(await here.export()).toContain('const: 1311768467463790321');
  await here.apply(file('1311768467463790322'));
  expect(await here.export('--json')).toContain('"const":1311768467463790322');
});

test('a header is a variable, which only a service that lacks the header needs', async () => {
  const [staging, production] = [await workspace(), await workspace()];
  const tool = (name: string) => ({
    type: 'http',
    name,
    description: 'd',
    inputSchema: {},
    url: `https://a.example/${name}`,
    headers: { 'X-Key': 's3cret' },
  });
  await staging.client.agents.put('1st', { tools: [tool('a-b'), tool('a_b')] });
  const file = await staging.export();
  expect(file).not.toContain('s3cret');
  expect(await staging.apply(file)).toMatch(/0 changes made/);
  expect(await production.apply(file)).toMatch(
    /tools\[0\].headers: HEADER_1ST_A_B_X_KEY is not set.*\n.*: HEADER_1ST_A_B_X_KEY_2 is not set/,
  );

  for (const name of ['HEADER_1ST_A_B_X_KEY', 'HEADER_1ST_A_B_X_KEY_2']) vi.stubEnv(name, 's3cret');
  expect(await staging.apply(file)).toMatch(/0 changes made/);
  expect(await production.apply(file)).toMatch(/1 change made/);
  expect(await production.export()).toBe(file);
  vi.stubEnv('HEADER_1ST_A_B_X_KEY', 'renewed');
  expect(await staging.apply(file)).toMatch(/1st \(headers\)\n1 change made/);
});

test("a header's variable is never one that the environment holds for another purpose", async () => {
  const own = await workspace();
  await own.client.agents.put('openai', { endpoint: { url: 'https://a.example', headers: { 'Api-Key': 'its own' } } });
  vi.stubEnv('OPENAI_API_KEY', "the operator's");
  expect(await own.apply(await own.export())).toMatch(/0 changes made/);
});

test('a model and its fallbacks take variables, and are checked before any write', async () => {
  const { apply, client } = await workspace();
  const file = 'agents:\n  first:\n  a:\n    model: ${MODEL}\n    fallbackModels:\n      - ${SPARE}/echo\n';
  expect((await apply(file)).split('\n')).toEqual([
    expect.stringMatching(/:4: agents.a.model: MODEL is not set/),
    expect.stringMatching(/:6: agents.a.fallbackModels\[0\]: SPARE is not set/),
  ]);
  vi.stubEnv('MODEL', 'openai/big');
  vi.stubEnv('SPARE', 'anthropic');
  expect(await apply(file)).toMatch(/:6: .*"anthropic" is not set up/);
  expect(await client.agents.list().all()).toEqual([]);
  vi.stubEnv('SPARE', 'offline');
  await apply(file);
  expect(await client.agents.get('a')).toMatchObject({ model: 'openai/big', fallbackModels: ['offline/echo'] });
});

test('named agents come with all under them, and a key without admin is told that webhooks are left out', async () => {
  const own = await workspace(['configure']);
  await own.apply('agents:\n  other:\n  b:\n  a:\n    attachments: { x: { target: b, description: d } }');
  expect(Object.keys(JSON.parse(await own.export('a', '--json')).agents)).toEqual(['a', 'b']);
  expect(await own.export('nobody')).toMatch(/no agent "nobody"/);
  using warn = vi.spyOn(console, 'error').mockImplementation(() => {});
  expect(await own.export()).toContain('other: {}');
  expect(warn.mock.calls).toEqual([[expect.stringContaining('Webhooks are left out')]]);
});

test('the command lists versions, shows one and restores it', async () => {
  const own = await workspace();
  for (const instructions of ['Good.', 'Bad.']) await own.client.agents.put('a', { instructions });
  expect(await own.versions('a', '1')).toContain('"instructions": "Good."');
  expect(await own.versions('a', '1', '--restore')).toContain('now at version 3');
  expect(await own.versions('a')).toMatch(/^ {2}3 .* restored 1: instructions\n {2}2 .* instructions\n {2}1 /);
  expect(await own.versions('a', 'v1')).toMatch(/"v1" is no version/);
});
