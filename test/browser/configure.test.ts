import { join } from 'node:path';
import { expect, test } from 'vitest';
import { button, confirm, counts, expectAccessible, goTo, isInView, SWITCH, shows, startConsole } from './console.ts';

const { client, open } = await startConsole({
  env: { SUBTHREAD_TOOL_FUNCTIONS: `orders=${join(import.meta.dirname, '../stack/tools/order-function.mjs')}` },
});

async function team(parent: string, skills: Record<string, string> = { notes: 'listener' }) {
  await client.agents.put(parent, { name: parent });
  for (const [id, target] of Object.entries(skills))
    await client.attachments.put(parent, id, { target, description: 'd' });
}

const modeOf = async (parent: string, id: string) => (await client.attachments.get(parent, id)).sessionMode;

test('from the menu, an agent is made and given sub-agents, with the switch set in the dialog', async () => {
  const page = await open('/keys');
  await page.getByRole('link', { name: 'Agents' }).click();
  await button(page, 'New agent').click();
  await page.getByLabel('Name').fill('Équipe Nord');
  await confirm(page, 'Create agent');
  await shows(page.getByRole('heading', { level: 1 }), 'Équipe Nord');
  await page.getByRole('link', { name: 'Sub agents' }).click();
  await shows(page.getByRole('main'), 'No sub agents yet');

  const dialog = page.getByRole('dialog');
  for (const [name, target, on] of [
    ["Création d'image", 'illustrator', false],
    ['Creation d image', 'writer', true],
    ['翻译', '+', true],
  ] as const) {
    await button(page, 'Attach sub agent').click();
    await dialog.getByLabel('Skill name').fill(name);
    await dialog.getByLabel('When to use it').fill('When asked.');
    await dialog.getByLabel('Target agent').selectOption(target);
    expect(await dialog.getByRole('switch', { name: SWITCH }).isChecked()).toBe(false);
    if (on) await dialog.getByRole('switch').click();
    if (target === '+') await expectAccessible(page);
    await confirm(page, 'Attach');
    expect(await page.getByRole('article', { name }).getByRole('switch').isChecked()).toBe(on);
  }

  expect(await client.attachments.list('equipe-nord').all()).toMatchObject([
    { id: 'creation-d-image', name: "Création d'image", target: 'illustrator', sessionMode: 'isolated' },
    { id: 'creation-d-image-2', target: 'writer', sessionMode: 'shared' },
    {
      id: expect.stringMatching(/^skill-\w+$/),
      name: '翻译',
      target: expect.stringMatching(/^agent-/),
      sessionMode: 'shared',
    },
  ]);
});

test('the canvas draws the whole hierarchy, and a card flips, edits and detaches its attachment', async () => {
  await team('top', { notes: 'listener', lead: 'planner' });
  const page = await open('/agents/top/sub-agents');
  await counts(page.getByRole('switch', { name: SWITCH }), 5);
  await counts(page.locator('.react-flow__edge'), 5);
  await expectAccessible(page);

  const card = page.getByRole('article', { name: 'notes' });
  await card.getByRole('switch').click();
  await shows(page.getByRole('status'), 'It holds from the next call');
  expect(await modeOf('top', 'notes')).toBe('shared');
  await counts(page.locator('[aria-busy="true"]'), 0);
  // The switch has kept the focus through its save.
  await page.keyboard.press('Space');
  await expect.poll(() => modeOf('top', 'notes')).toBe('isolated');
  await counts(page.locator('[aria-busy="true"]'), 0);

  const before = await card.boundingBox();
  const canvas = await page.locator('.canvas').boundingBox();
  await button(page, 'Zoom in').click();
  await expect.poll(async () => (await card.boundingBox()).width).toBeGreaterThan(before.width);
  await page.mouse.move(canvas.x + 8, canvas.y + 8);
  await page.mouse.down();
  await page.mouse.move(canvas.x + canvas.width, canvas.y + canvas.height, { steps: 2 });
  await page.mouse.up();
  await expect.poll(() => isInView(card)).toBe(false);
  await page.keyboard.press('Shift');
  await button(card, 'Edit notes').focus();
  await expect.poll(() => isInView(card)).toBe(true);

  await page.keyboard.press('Enter');
  await page.getByLabel('Skill name').fill('Minutes');
  await confirm(page, 'Save');
  await button(page, 'Detach Minutes').click();
  await confirm(page, 'Detach');
  await counts(page.getByRole('switch'), 4);
  expect(await client.attachments.list('top').all()).toMatchObject([{ id: 'lead' }]);
});

test("a failed flip rolls back and says why, and another person's edit stands", async () => {
  await team('shared-desk');
  const page = await open('/agents/shared-desk/sub-agents');
  const toggle = page.getByRole('switch');
  const held = Promise.withResolvers<void>();
  await page.route('**/attachments/notes', (route) => held.promise.then(() => route.abort()), { times: 1 });
  await toggle.click();
  await expect.poll(() => toggle.isChecked()).toBe(true);
  held.resolve();
  await shows(page.getByRole('status'), 'Not saved. The service cannot be reached');
  await expect.poll(() => toggle.isChecked()).toBe(false);

  await client.attachments.patch('shared-desk', 'notes', { description: 'Theirs.' });
  await toggle.click();
  await shows(page.getByRole('status'), 'Someone else changed this');
  await shows(page.getByRole('article'), 'Theirs.');
  await expect.poll(() => toggle.isChecked()).toBe(false);
  expect(await modeOf('shared-desk', 'notes')).toBe('isolated');
});

test('a cycle is refused in the dialog, which keeps what was typed, and so is deleting an attached agent', async () => {
  const page = await open('/agents/writer');
  await button(page, 'Attach sub agent').click();
  await page.getByLabel('Skill name').fill('Back');
  await page.getByLabel('When to use it').fill('Never.');
  await page.getByLabel('Target agent').selectOption('planner');
  await button(page, 'Attach').click();
  await shows(page.getByRole('alert'), 'would make a loop');
  expect(await page.getByLabel('When to use it').inputValue()).toBe('Never.');
  await page.keyboard.press('Escape');
  await expect.poll(() => page.evaluate('document.activeElement.innerText')).toBe('Attach sub agent');

  await goTo(page, '/agents/researcher');
  await shows(page.getByRole('heading', { level: 1 }), 'Researcher');
  await button(page, 'Delete agent').click();
  await button(page.getByRole('dialog'), 'Delete agent').click();
  await shows(page.getByRole('alert'), 'Planner uses this agent');
});

test("an agent's edit outlives a change of tab, joins an edit of other fields, and yields to one of the same", async () => {
  await team('editable', {});
  const page = await open('/agents/editable');
  const instructions = page.getByLabel('Instructions');
  await instructions.fill('Mine.');
  await expectAccessible(page);
  await page.getByRole('link', { name: 'Limits' }).click();
  await page.getByLabel('Steps', { exact: true }).fill('7');
  await button(page, 'Save').click();
  await shows(page.getByRole('status'), 'Changes saved');
  await page.getByRole('link', { name: 'Agent Instruction' }).click();
  await expect.poll(() => instructions.inputValue()).toBe('Mine.');
  await button(page, 'Save').click();
  await counts(button(page, 'Discard'), 0);
  expect(await client.agents.get('editable')).toMatchObject({ instructions: 'Mine.', limits: { maxSteps: 7 } });

  await instructions.fill('Mine again.');
  await client.agents.patch('editable', { instructions: 'Theirs.' });
  await button(page, 'Save').click();
  await shows(page.getByRole('alert'), 'Someone else changed this');
  expect(await instructions.inputValue()).toBe('Mine again.');
  await button(page, 'Discard').click();
  await expect.poll(() => instructions.inputValue()).toBe('Theirs.');

  await page.getByLabel('Model').fill('nobody/model');
  await button(page, 'Save').click();
  await shows(page.getByRole('alert'), '"nobody" is no provider');

  await button(page, 'Delete agent').click();
  await confirm(page, 'Delete agent');
  await shows(page.getByRole('heading', { level: 1 }), 'Agents');
  await page.goBack();
  await shows(page.getByRole('alert'), 'This agent does not exist');
});

test('tools are added, edited and removed, and their secret headers are kept unseen', async () => {
  await team('handy', {});
  const toolsOf = async () => (await client.agents.get('handy')).tools;
  const page = await open('/agents/handy/tools');
  await button(page, 'Add tool').click();
  await page.getByLabel('Name').fill('lookup');
  await page.getByLabel('When to use it').fill('To look up.');
  await page.getByLabel('URL').fill(`${client.url}/examples/search`);
  await page.getByLabel('Secret headers').fill('no colon');
  await button(page, 'Save').click();
  await shows(page.getByRole('alert'), 'line 1');
  await page.getByLabel('Secret headers').fill('X-Token: s3cret');
  await confirm(page, 'Save');

  await button(page, 'Add tool').click();
  await page.getByLabel('Kind of tool').selectOption('deliverables');
  await confirm(page, 'Save');
  await button(page, 'Edit lookup').click();
  await shows(page.getByRole('dialog'), 'Stored: X-Token');
  expect(await page.getByLabel('Secret headers').inputValue()).toBe('');
  await page.getByLabel('When to use it').fill('To find.');
  await confirm(page, 'Save');
  expect(await toolsOf()).toMatchObject([
    { description: 'To find.', headerNames: ['X-Token'] },
    { type: 'deliverables' },
  ]);

  await button(page, 'Remove lookup').click();
  await confirm(page, 'Remove');
  expect(await toolsOf()).toEqual([{ type: 'deliverables' }]);
});

test("a Lambda tool is shown and kept, and another tool's headers outlast a new name and path", async () => {
  const named = { description: 'Finds.', inputSchema: {} };
  const lambda = { ...named, type: 'lambda', name: 'find_order', function: 'orders', secrets: ['shop'] };
  const headers = { 'X-Token': '{{secrets.shop}}' };
  await client.agents.put('shop', {
    tools: [lambda, { ...named, type: 'http', name: 'old', url: `${client.url}/old`, headers }],
  });
  const page = await open('/agents/shop/tools');
  await shows(page.getByRole('listitem').filter({ hasText: 'find_order' }), 'Lambda: orders');

  await button(page, 'Edit old').click();
  await page.getByLabel('Name').fill('new');
  await page.getByLabel('URL').fill(`${client.url}/new`);
  await confirm(page, 'Save');
  expect((await client.agents.get('shop')).tools).toEqual([
    lambda,
    expect.objectContaining({ name: 'new', secretNames: ['shop'] }),
  ]);
});
