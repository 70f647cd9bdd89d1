import { expect, it, onTestFinished } from 'vitest';
import { spawnCommand, startDev } from '../../support/process.ts';
import { startProvider } from '../../support/providers/index.ts';
import { tempFolder } from '../../support/temp-folder.ts';

it('plays the four examples on the offline model, which it labels', async () => {
  const { code, stdout } = await spawnCommand(['demo']).exited;
  const [heading, study, drafting, images, support] = stdout.split(/^== .* ==$/m);
  expect(code).toBe(0);
  expect(heading).toContain('not an LLM');
  expect(study.match(/call +search_companies:/g)).toHaveLength(1);
  expect(study).toMatch(/result +company_details: Examplia Robotics \(fictional\): led by/);
  expect(drafting.match(/brief\.md, version \d/g)).toEqual([1, 2, 3].map((n) => `brief.md, version ${n}`));
  expect(images.match(/Earlier prompts that I was sent: \d/g)).toEqual(Array(2).fill(expect.stringMatching(/0$/)));
  expect(support).toMatch(
    /asks +ask_customer.*answered +ask_customer.*asks +refund_order.*approved +refund_order.*Order A-7731 is refunded/s,
  );
});

it('plays them on the provider that is set, with no script in the prompts', async () => {
  const provider = await startProvider('openai');
  onTestFinished(provider.close);
  const { code } = await spawnCommand(['demo'], { ...provider.env, SUBTHREAD_MODEL: provider.model }).exited;
  expect(code).toBe(0);
  expect(provider.requests[0].prompt).toBe('Find the companies that make robots.');
  expect(provider.requests[0].tools.map(({ name }) => name)).toEqual(['drafting', 'images', 'research']);
});

it("shows both modes at first start, and keeps the examples' tools and a user's edits on another port", async () => {
  const data = await tempFolder();
  const first = await startDev({ data, examples: true });
  onTestFinished(() => first.kill());
  expect(first.output.stdout).toMatch(/resumed.*isolated/);
  await first.call('PATCH', '/v1/agents/researcher', { name: 'Mine' });
  await first.kill('SIGTERM');

  const second = await startDev({ data, examples: true });
  onTestFinished(() => second.kill());
  const body = { parent: 'planner', attachment: 'research', prompt: '/call search_companies robots' };
  expect((await second.call('POST', '/v1/threads/t/delegations?wait=25', body)).body.output).toContain('Examplia');
  expect((await second.call('GET', '/v1/agents/researcher')).body.name).toBe('Mine');
});

it("prints a first request that shows a real model none of the offline model's replies", async () => {
  const provider = await startProvider('openai');
  onTestFinished(provider.close);
  const env = { ...provider.env, SUBTHREAD_MODEL: provider.model };
  const dev = await startDev({ data: tempFolder(), examples: true, env });
  onTestFinished(() => dev.kill());

  const [, path, body] = await dev.until(() => /curl '.*?(\/v1\/.*?)' .* -d '(.*)'/.exec(dev.output.stdout));
  const run = (await dev.call('POST', path, body)).body;
  expect(run).toMatchObject({ status: 'completed', session: { turnsSent: 0 } });
  expect(provider.requests).toHaveLength(1);
});
