import { expect, test } from 'vitest';
import { SubthreadClient } from '../../shared/client/index.ts';
import { button, confirm, counts, expectAccessible, goTo, shows, startConsole } from './console.ts';

const { client, open } = await startConsole();

test('an earlier version is compared and restored by keyboard, through a lost answer, and on a phone in French', async () => {
  const tool = { type: 'http', name: 'find', description: 'd', inputSchema: {}, headers: { 'X-Key': 's3cret' } };
  const first = { instructions: 'Be brief.\nBe kind.', tools: [{ ...tool, url: 'https://old.example/' }] };
  const deployer = await client.keys.create({ name: 'Deployer', scopes: ['configure'] });
  await new SubthreadClient({ url: client.url, key: deployer.key }).agents.put('a', first);
  await client.agents.put('a', {
    instructions: 'Be brief.\nBe rude.',
    tools: [{ ...tool, url: 'https://new.example/' }],
  });

  const page = await open('/agents');
  // Owner keys follow the workspace's own, without end.
  const keys = { items: [...(await client.keys.list().all()), { id: 'k', owner: 'ann' }], next: 'more' };
  await page.route(/\/v1\/keys\?/, (route) => route.fulfill({ json: keys }));
  await goTo(page, '/agents/a/versions');
  await shows(page.locator('summary').last(), 'Deployer');
  await shows(page.locator('ins'), 'Be rude.');
  await shows(page.locator('del'), 'Be kind.');
  await page.locator('summary', { hasText: 'Version 1' }).press('Enter');
  await expectAccessible(page);
  await button(page, 'Restore version 1').press('Enter');
  const dialog = page.getByRole('dialog');
  await shows(dialog.locator('ins'), 'Be kind.');
  await shows(dialog, 'no longer stored: X-Key (find)');
  await shows(dialog, 'will be erased: X-Key (find)');
  await expectAccessible(page);

  // What someone else saves meanwhile is shown before it can be replaced.
  await client.agents.patch('a', { name: 'Theirs' });
  await button(dialog, 'Restore').press('Enter');
  await shows(dialog.locator('del'), 'Theirs');
  await page.route('**/restore', (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await confirm(page, 'Restore');
  await shows(page.locator('summary').first(), 'Restored from version 1');
  expect(await client.agents.get('a')).toMatchObject({ version: 4, instructions: first.instructions });

  const { key } = await client.keys.create({ scopes: ['read'] });
  const phone = await open('/agents/a/versions', { key, locale: 'fr', viewport: { width: 360, height: 700 } });
  await phone.locator('summary', { hasText: 'Version 2' }).click();
  await counts(phone.getByRole('button', { name: 'Restaurer la version 2', disabled: true }), 1);
  await expectAccessible(phone);
  expect(await phone.locator('.page-body').evaluate((body) => body.scrollWidth - body.clientWidth)).toBe(0);
});
