import { expect, test } from 'vitest';
import { button, counts, expectAccessible, shows, startConsole } from './console.ts';

const { client, open } = await startConsole();

test('what waits or failed comes first, the filters narrow runs and usage, and a phone shows it in French', async () => {
  const ask = { type: 'client', name: 'ask', description: 'Asks.', inputSchema: { type: 'object' } };
  await client.agents.put('desk', { name: 'Desk', instructions: 'Help.', tools: [ask] });
  await client.agents.put('tiny', { name: 'Tiny', instructions: 'Help.', contextTokens: 4_000 });
  await client.sendMessage({ thread: 'a', agent: 'desk', owner: 'ann', prompt: '/call ask {}' }, { until: 'pending' });
  await client.sendMessage({ thread: 'b', agent: 'tiny', owner: 'bob', prompt: 'Too long. '.repeat(5_000) });
  const { usage } = await client.sendMessage({ thread: 'c', agent: 'desk', owner: 'bob', prompt: '<b>Plain</b> text' });

  const page = await open('/agents');
  await page.getByRole('link', { name: 'Activity' }).press('Enter');
  const rows = (name: string) => page.getByRole('region', { name }).getByRole('link');
  await shows(rows('Waiting for someone'), 'Needs an answer: ask');
  await shows(rows('Failed in the last 24 hours'), 'Tiny · owner bob');
  await shows(rows('Newest runs').first(), '<b>Plain</b> text');
  expect(await page.locator('main h2').allInnerTexts()).toEqual([
    'Waiting for someone',
    'Failed in the last 24 hours',
    'Newest runs',
  ]);
  await expectAccessible(page);

  const owner = page.getByRole('textbox', { name: 'Owner' });
  await owner.fill('no such name');
  await owner.press('Enter');
  await shows(page.getByRole('alert'), 'Owner: This has a character');
  await owner.fill('bob');
  await owner.press('Enter');
  await counts(rows('Newest runs'), 2);
  await counts(rows('Waiting for someone'), 0);
  await page.getByLabel('Status').selectOption('failed');
  await page.reload();
  await counts(rows('Newest runs'), 1);
  await page.getByRole('combobox', { name: 'Agent' }).selectOption('desk');
  await shows(page.locator('main'), 'No run matches');

  await expect.poll(async () => (await client.usage().all())[0]?.runs).toBe(2);
  await page.getByRole('link', { name: 'Usage' }).press('Enter');
  await shows(page.locator('.usage-totals'), `Runs\n1\nInput tokens\n${usage.inputTokens}`);
  await button(page, 'Clear filters').press('Enter');
  await shows(page.locator('.usage-totals'), 'Runs\n2\n');
  await button(page, 'Agent').press('Enter');
  await expect.poll(() => page.getByRole('rowheader').allInnerTexts()).toEqual(['Desk', 'Tiny']);
  await expectAccessible(page);

  const { key } = await client.keys.create({ scopes: ['read'] });
  const settings = { key, locale: 'fr', colorScheme: 'dark', viewport: { width: 360, height: 700 } } as const;
  const phone = await open('/activity?view=usage', settings);
  const overflow = () => phone.locator('.page-body').evaluate((body) => body.scrollWidth - body.clientWidth);
  await shows(phone.locator('main'), 'Jetons par jour');
  await expectAccessible(phone);
  expect(await overflow()).toBe(0);
  await phone.getByRole('link', { name: 'Exécutions' }).click();
  const waiting = phone.getByRole('region', { name: 'En attente de quelqu’un' }).getByRole('link');
  await counts(waiting, 1);
  expect(await phone.locator('main').innerText()).not.toContain('The prompt');
  await expectAccessible(phone);
  expect(await overflow()).toBe(0);
  await waiting.click();
  await phone.waitForURL(/#\/threads\?thread=a&run=r_/);
});
