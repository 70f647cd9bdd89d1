import { expect, test } from 'vitest';
import { promptOf, SCENES } from '../../infra/local/examples/scenes.ts';
import { button, counts, expectAccessible, send, shows, startConsole } from './console.ts';

const { client, open } = await startConsole();

test("the support desk's question is answered and its refund approved, in the chat", async () => {
  const page = await open('/agents/support/chat');
  await send(page, promptOf(SCENES.find(({ agent }) => agent === 'support').lines[0], { offline: true }));
  const question = page.getByRole('group', { name: 'ask_customer needs an answer' });
  await shows(question, 'What is your order number?');
  await shows(page.getByRole('article', { name: 'Refunds' }), 'Waiting for an answer');
  await question.getByLabel('Answer', { exact: true }).fill('A-9');
  await button(page, 'Send the answer').click();

  await shows(page.getByRole('group', { name: 'refund_order needs an approval' }), '"order": "A-9"');
  await expectAccessible(page);
  await button(page, 'Approve').click();
  await shows(page.getByRole('article', { name: 'Refunds' }), 'Order A-9 is refunded');
  await counts(button(page, 'Approve'), 0);
});

test("a call's input is shown digit for digit", async () => {
  const refund = { type: 'http', name: 'refund', description: 'd', inputSchema: {}, url: client.url, approval: true };
  await client.agents.put('till', { tools: [refund] });
  const page = await open('/agents/till/chat');
  await send(page, '/call refund {"order":1311768467463790321}');
  await shows(page.getByRole('group', { name: 'refund needs an approval' }), '"order": 1311768467463790321');
});

test('a call whose input was too large to send can be denied, and not approved', async () => {
  const refund = { type: 'http', name: 'refund', description: 'd', inputSchema: {}, url: client.url, approval: true };
  await client.agents.put('vault', { tools: [refund] });
  const page = await open('/agents/vault/chat');
  await page.route('**/events*', (route) => route.abort());
  await page.route(/\/runs(\?|\/[^/]+$)/, async (route) => {
    const response = await route.fetch();
    await route.fulfill({ response, body: (await response.text()).replaceAll('"input":{"order":1}', '"input":null') });
  });
  await send(page, '/call refund {"order":1}');
  await shows(page.getByRole('group', { name: 'refund needs an approval' }), 'too large to show');
  await counts(button(page, 'Approve'), 0);
  await counts(button(page, 'Deny'), 1);
});

test('an attachment that is edited still needs its approval', async () => {
  await client.attachments.put('hello', 'marked', {
    target: 'clerk',
    name: 'Marked',
    description: 'd',
    approval: true,
  });
  const page = await open('/agents/hello/sub-agents');
  await button(page, 'Edit Marked').focus();
  await page.keyboard.press('Enter');
  await page.getByRole('dialog').getByRole('textbox').first().fill('Renamed');
  await button(page, 'Save').click();
  await expect.poll(() => client.attachments.get('hello', 'marked')).toMatchObject({ name: 'Renamed', approval: true });
});
