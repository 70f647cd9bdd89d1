import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { parse } from 'yaml';
import { run } from '../../../infra/cli/apply/index.ts';
import { SubthreadClient } from '../../../shared/client/index.ts';
import { tempFolder } from '../../support/temp-folder.ts';
import { startToolServer } from '../../support/tool-server.ts';
import { startService } from '../api/service.ts';

const { stack, api } = await startService({ env: { OPENAI_API_KEY: 'k', SUBTHREAD_ALLOWED_MODELS: 'openai/small' } });

let [workspaces, key, client] = [0, '', undefined];
beforeEach(async () => {
  key = (await api.as(['run', 'configure'], `w${++workspaces}`)).minted.key;
  client = new SubthreadClient({ url: stack.url, key });
});
afterEach(() => void vi.unstubAllEnvs());

/** The lines that it prints, or those of its refusal. */
async function apply(text: string | Buffer, ...flags: string[]) {
  const folder = tempFolder();
  writeFileSync(join(folder, 'a.yaml'), text);
  using log = vi.spyOn(console, 'log').mockImplementation(() => {});
  return await run([join(folder, 'a.yaml'), `--url=${stack.url}`, `--key=${key}`, ...flags]).then(
    () => log.mock.calls.map(([line]) => line.replace(/ +/g, ' ')),
    (error) => error.message.replaceAll(`${folder}/`, '').split('\n'),
  );
}

const FILE = `agents:
  planner:
    attachments:
      research: { target: '007', description: Finds facts., sessionMode: shared }
  007:
    instructions: |
      Prices are in €.
      Keep \${this}.
    limits: { maxSteps: 10 }
    tools: [{ type: deliverables }]
`;
const CREATED = ['create agent 007', 'create agent planner', 'create attachment planner/research'];

test('a dry run writes nothing, a run writes all, and a second changes only what differs', async () => {
  expect(await apply(FILE, '--dry-run')).toEqual([...CREATED, '3 changes to make. Nothing was written.']);
  expect(await client.agents.list().all()).toEqual([]);

  expect(await apply(FILE)).toEqual([...CREATED, '3 changes made.']);
  const before = await client.agents.get('007');
  expect(before.instructions).toBe(`Prices are in €.\nKeep \${this}.\n`);

  const [json] = await apply(FILE.replace('shared', 'isolated'), '--json');
  expect(JSON.parse(json).changes.filter(({ action }) => action !== 'unchanged')).toEqual([
    { action: 'update', kind: 'attachment', id: 'planner/research', fields: ['sessionMode'] },
  ]);
  expect(await client.agents.get('007')).toEqual(before);
  expect(await client.attachments.get('planner', 'research')).toMatchObject({ sessionMode: 'isolated' });
});

test('the same file as JSON, or as Windows or an old Mac saves it, changes nothing', async () => {
  await apply(FILE);
  const json = JSON.stringify(parse(FILE, { stringKeys: true }), null, '\t');
  for (const text of [json, `\ufeff${FILE.replaceAll('\n', '\r\n')}`, FILE.replaceAll('\n', '\r')]) {
    expect((await apply(text)).at(-1)).toBe('0 changes made.');
  }
});

test("a new order of a schema's properties is a change", async () => {
  const file = (properties: string) => {
    const schema = `{ type: object, properties: { ${properties} } }`;
    const tool = `{ inputSchema: ${schema}, description: Asks., name: ask, type: client }`;
    return `agents:\n  a: { outputSchema: ${schema}, tools: [${tool}] }`;
  };
  await apply(file('answer: {}, why: {}'));
  expect(await apply(file('why: {}, answer: {}'))).toEqual(['update agent a (outputSchema, tools)', '1 change made.']);
  expect(await apply(file('why: {}, answer: {}'), '--dry-run')).toContain('unchanged agent a');
});

test('only --prune detaches, which lets a file turn an attachment around', async () => {
  await apply(FILE);
  const turned = 'agents:\n  planner:\n  007:\n    attachments:\n      up: { target: planner, description: Up. }';
  expect(await apply(turned)).toEqual([expect.stringMatching(/^a.yaml:5: .*target: makes the cycle .*--prune/)]);
  expect(await apply(turned, '--prune')).toContain('detach attachment planner/research');
  expect((await client.agents.tree('007')).attachments).toMatchObject([{ id: 'up' }]);
});

test('a header comes from the environment, and is never printed', async ({ onTestFinished }) => {
  const server = await startToolServer();
  onTestFinished(server.close);
  const { url, calls } = server.serve(() => ({ output: 'ok' }));
  const file = (to: string, headers = '') => `agents:\n  own:\n    endpoint:\n      url: ${to}\n      ${headers}`;
  const secret = file(url, `headers:\n        Authorization: Bearer \${APPLY_TOKEN}`);
  expect(await apply(secret)).toEqual([expect.stringMatching(/^a.yaml:6: .*APPLY_TOKEN is not set/)]);

  vi.stubEnv('APPLY_TOKEN', 's3cret');
  expect(await apply(secret)).toEqual(['create agent own', '1 change made.']);
  expect(await apply(file(url))).toEqual(['unchanged agent own', '0 changes made.']);
  await client.sendMessage({ thread: 't', agent: 'own', prompt: 'Hi' });
  expect(calls[0].headers.authorization).toBe('Bearer s3cret');

  // Only the service knows this rule. Its refusal is traced to the line all the same.
  expect(await apply(file('https://moved.invalid'))).toEqual([
    expect.stringMatching(/^a.yaml:3: agents.own.endpoint.headers: the URL's origin has changed/),
  ]);
});

const agent = (fields: string) => `agents:\n  fine:\n  a:\n    ${fields}\n`;

test.each([
  [agent('instruction: Hi'), '4: agents.a.instruction: is unknown; remove it, or use one of name, instructions'],
  [agent('limits:\n      maxSteps: 0'), '5: agents.a.limits.maxSteps: must be at least 1'],
  [agent('model: anthropic/big'), '4: agents.a.model: the provider "anthropic" is not set up'],
  [agent('model: openai/big'), '4: agents.a.model: "openai/big" is not among the allowed models'],
  [agent('outputSchema: { $ref: "#/nowhere" }'), '4: agents.a.outputSchema: it is no usable JSON Schema'],
  [agent('endpoint: { url: "https://a.example" }\n    temperature: 0'), '4: agents.a.endpoint: an endpoint agent has'],
  [agent('tools:\n    - type: deliverables\n    - type: deliverables'), '6: agents.a.tools[1]: stands twice'],
  [agent('attachments: { x: { target: b, description: d } }'), '4: agents.a.attachments.x.target: there is no agent'],
  [agent('attachments: [{ target: fine }]'), '4: agents.a.attachments: must map each id to its fields'],
  [agent('instructions: Note: be brief'), '4: Check the indentation, and put text that holds ": " in quotes'],
  [agent('name:\u00a0A\n    model: offline/echo'), '4: This line has a no-break space'],
  ['agents:\n  a:\n  a:', '3: This key stands twice'],
  ['agents:\n  Big One:', '2: agents.Big One: use '],
  [`\`\`\`yaml\n${FILE}\`\`\``, '1: This is a Markdown fence'],
  ['', '1: must be an object with the field "agents"'],
  [Buffer.from(`# café\n${FILE}`, 'latin1'), ' is not UTF-8'],
])('a fault is named with its line, and nothing is written: %#', async (text, fault) => {
  expect(await apply(text)).toEqual([expect.stringContaining(fault)]);
  expect(await client.agents.list().all()).toEqual([]);
});

test('a placeholder is stored as written, and a missing function or header is found before any write', async () => {
  const tool = 'name: look, description: Looks., inputSchema: {}';
  const file = (fields: string) => `agents:\n  first: {}\n  a:\n    tools:\n      - { ${tool}, ${fields} }\n`;
  expect(await apply(file('type: lambda, function: orders'))).toEqual([
    expect.stringMatching(/^a\.yaml:5: agents\.a\.tools\[0\]\.function: this workspace has no function "orders"/),
  ]);
  const http = 'type: http, url: "https://a.example"';
  expect(await apply(file(`${http}, headerNames: [X-Key]`))).toEqual([
    expect.stringMatching(/^a\.yaml:5: .*lists X-Key/),
  ]);
  expect(await client.agents.list().all()).toEqual([]);

  await apply(file(`${http}, headers: { X-Key: "{{secrets.key}}" }`));
  expect((await client.agents.get('a')).tools).toMatchObject([{ secretNames: ['key'] }]);
  expect((await apply(file(http))).at(-1)).toBe('0 changes made.');
});
