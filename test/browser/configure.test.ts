import { join } from 'node:path';
import { expect, test } from 'vitest';
import { button, confirm, counts, expectAccessible, goTo, isInView, SWITCH, shows, startConsole } from './console.ts';
import { holdWrite } from './network.ts';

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
  await page.getByLabel('Search agents').fill('HÉLLO');
  await counts(page.getByRole('listitem'), 1);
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
  const release = await holdWrite(page, '**/attachments/notes');
  await toggle.click();
  await expect.poll(() => toggle.isChecked()).toBe(true);
  release('write_conflict');
  await shows(page.getByRole('status'), 'notes: Others are changing this');
  await expect.poll(() => toggle.isChecked()).toBe(false);

  await client.attachments.patch('shared-desk', 'notes', { description: 'Theirs.' });
  await toggle.click();
  await shows(page.getByRole('article'), 'Theirs.');
  expect(await modeOf('shared-desk', 'notes')).toBe('shared');
});

test('a card says what its switch means where it stands, and names all that a change of it reaches', async () => {
  await team('middle');
  await team('outsider', { help: 'middle' });
  await team('upper', { once: 'middle' });
  await client.agents.put('service', { name: 'Service', endpoint: { url: `${client.url}/examples/draw` } });
  await client.attachments.put('service', 'idle', { target: 'listener', description: 'd' });
  await client.attachments.put('upper', 'outside', { target: 'service', description: 'd' });
  const page = await open('/agents/upper/sub-agents?view=list');
  await shows(page.getByRole('article', { name: 'idle' }), 'Service is an HTTP endpoint, so it cannot call');

  const [card, dialog] = [page.getByRole('article', { name: 'notes' }), page.getByRole('dialog')];
  await button(card, 'Detach notes').click();
  await shows(dialog.getByRole('link'), 'outsider\nupper');
  await confirm(page, 'Cancel');
  await card.getByRole('switch').click();
  await shows(dialog.getByRole('link'), 'outsider\nupper');
  expect(await modeOf('middle', 'notes')).toBe('isolated');
  await confirm(page, 'Turn on');
  await shows(card, 'Remembers only within one call of “once”');
});

test('a cycle is refused in the dialog, which keeps what was typed, and deleting an agent first names its users and its work', async () => {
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
  await shows(page.getByRole('dialog').getByRole('listitem'), 'Planner, as “Market study”');
  await counts(button(page.getByRole('dialog'), 'Delete agent'), 0);

  await client.agents.put('asker', { tools: [{ type: 'client', name: 'ask', description: 'd', inputSchema: {} }] });
  await client.sendMessage({ thread: 'asked', agent: 'asker', prompt: '/call ask {}' }, { until: 'pending' });
  await goTo(page, '/agents/asker');
  await shows(page.getByRole('heading', { level: 1 }), 'asker');
  await button(page, 'Delete agent').click();
  await shows(page.getByRole('dialog').getByRole('link'), 'asked');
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
  await shows(page.getByRole('alert'), 'Someone else has changed this');
  expect(await instructions.inputValue()).toBe('Mine again.');
  await button(page, 'Discard').click();
  await expect.poll(() => instructions.inputValue()).toBe('Theirs.');

  await page.getByText('Advanced').click();
  await page.getByLabel('Fallback models').fill('offline/echo');
  await page.getByLabel('Temperature').fill('0');
  await page.getByLabel('Reasoning effort').selectOption('low');
  await page.getByLabel('Output schema').fill('{"type":"object"}');
  await button(page, 'Save').click();
  await counts(button(page, 'Discard'), 0);
  await expect.poll(() => page.getByLabel('Reasoning effort').inputValue()).toBe('low');
  await page.getByLabel('Reasoning effort').selectOption('');
  await button(page, 'Save').click();
  await counts(button(page, 'Discard'), 0);
  expect(await client.agents.get('editable')).toMatchObject({
    instructions: 'Theirs.',
    fallbackModels: ['offline/echo'],
    temperature: 0,
    reasoningEffort: null,
    outputSchema: { type: 'object' },
  });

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

test('client and Lambda tools are added, a tool gets an approval, and a save changes nothing else', async () => {
  const headers = { 'X-Token': '{{secrets.shop}}' };
  const { tools } = await client.agents.put('shop', {
    temperature: 0.3,
    tools: [
      { type: 'mcp', url: `${client.url}/mcp`, allow: [], approval: ['a tool, oddly named'] },
      { type: 'http', name: 'old', description: 'Finds.', inputSchema: {}, url: `${client.url}/old`, headers },
    ],
  });
  const page = await open('/agents/shop/tools');
  await button(page, /^Edit 127/).click();
  await confirm(page, 'Save');
  await button(page, 'Edit old').click();
  await page.getByLabel('Name').fill('new');
  await page.getByLabel('URL').fill(`${client.url}/new`);
  await page.getByLabel('Approval').selectOption('owner');
  await confirm(page, 'Save');

  for (const type of ['client', 'lambda']) {
    await button(page, 'Add tool').click();
    await page.getByLabel('Kind of tool').selectOption(type);
    await page.getByLabel('Name').fill(type);
    await page.getByLabel('When to use it').fill('Sometimes.');
    if (type === 'lambda') {
      await page.getByLabel('Function').selectOption('orders');
      await page.getByLabel('Secrets to send').fill('shop, till');
      await page.getByLabel('Approval').selectOption('always');
      await expectAccessible(page);
    }
    await confirm(page, 'Save');
  }
  expect(await client.agents.get('shop')).toMatchObject({
    temperature: 0.3,
    tools: [
      tools[0],
      { name: 'new', secretNames: ['shop'], approval: 'owner' },
      { type: 'client', name: 'client' },
      { type: 'lambda', function: 'orders', secrets: ['shop', 'till'], approval: true },
    ],
  });
});

test('on a phone, Tab never hides a field under the Save bar, and every control is large enough to tap', async () => {
  const page = await open('/agents/hello/limits', {
    viewport: { width: 360, height: 640 },
    isMobile: true,
    hasTouch: true,
  });
  await page.getByLabel('Steps', { exact: true }).fill('9');
  for (let field = 0; field < 8; field++) {
    await page.keyboard.press('Tab');
    expect(await isInView(page.locator('input:focus'))).toBe(true);
  }
  const small = (all: HTMLElement[]) =>
    all.filter((one) => Math.min(one.offsetWidth, one.offsetHeight) < 44).map((one) => one.outerHTML);
  expect(await page.locator(':is(a, button, input):visible').evaluateAll(small)).toEqual([]);
});
