import { expect, test } from 'vitest';
import { attach, boxOf, chatOf, halting, PHONE, startChat } from './chat.ts';
import { button, counts, expectAccessible, isInView, send, shows } from './console.ts';
import { holdWrite, loseAnswers } from './network.ts';

const { provider, client, open } = await startChat();

/** The orchestrator passes each message to its shared sub-agent, which lists all that it has been told. */
async function converse(thread: string, ...prompts: string[]) {
  provider.reply = ({ prompts, prompt, tools, results }) => {
    if (!tools.some(({ name }) => name === 'shared')) return `Told: ${prompts.join(', ')}.`;
    return results.length > 0
      ? `Reply ${provider.requests.length}.`
      : { calls: [{ name: 'shared', input: { prompt } }] };
  };
  for (const prompt of prompts) await client.sendMessage({ thread, agent: 'hello', prompt });
  return open(`/agents/hello/chat?thread=${thread}`);
}

test('an edit, made by keyboard, and Regenerate undo what the sub-agent heard too', async () => {
  const page = await converse('edited', 'apple', 'pear', 'fig');
  const cards = chatOf(page).getByRole('article');
  await boxOf(page).fill('An unsent thought');
  await button(page, 'Edit message').nth(1).press('Enter');
  await shows(page.locator('.composer'), 'Sending undoes it and 1 later message');
  await page.keyboard.press('Escape');
  await expect.poll(() => boxOf(page).inputValue()).toBe('An unsent thought');

  await button(page, 'Edit message').nth(1).press('Enter');
  await expect.poll(() => boxOf(page).inputValue()).toBe('pear');
  await expectAccessible(page);
  await page.keyboard.type('s');
  await page.keyboard.press('Enter');
  await shows(cards.last(), 'Told: apple, pears.');
  await counts(cards, 2);
  expect(await boxOf(page).inputValue()).toBe('An unsent thought');

  await loseAnswers(page, '**/rewind');
  await button(page, 'Regenerate').click();
  await shows(chatOf(page), '3 undone messages');
  await shows(cards.last(), 'Told: apple, pears.');
  await shows(page.getByRole('link', { name: /Shared listener/ }), 'remembers 2 turns');
  await button(page, '3 undone messages').click();
  await shows(page.locator('.undone'), 'Told: apple, pear, fig.');
  await expectAccessible(page);
});

test('a branch remembers up to its message, and leaves the original as it was', async () => {
  const page = await converse('trunk', 'apple', 'pear');
  await button(page, 'Branch from here').first().click();
  await shows(page.getByRole('heading', { level: 2 }), 'Branch: trunk');
  await shows(chatOf(page), 'Told: apple.');
  await send(page, 'plum');
  await shows(chatOf(page), 'Told: apple, plum.');
  expect(await chatOf(page).innerText()).not.toContain('pear');
  const trunk = await client.runs.list('trunk').all();
  expect(trunk.filter(({ rewound }) => !rewound)).toHaveLength(4);
});

test("a sub-agent's reasoning and text show in its card while they are written", async () => {
  const done = Promise.withResolvers<void>();
  provider.reply = ({ prompt, results }) => {
    if (prompt === 'Think.') return { reasoning: 'Weighing it up.', text: halting('', done.promise, 'Thought.') };
    if (prompt === 'Write.') return { text: halting('Half a', done.promise, ' line.') };
    const calls = ['Think.', 'Write.'].map((task) => ({ name: 'isolated', input: { prompt: task } }));
    return results.length > 0 ? 'Both.' : { calls };
  };
  const page = await open('/agents/hello/chat');
  await send(page, 'Go.');
  const cards = chatOf(page).getByRole('article');
  await shows(cards.first(), 'Weighing it up.');
  await shows(cards.last(), 'Half a');
  done.resolve();
  await shows(cards.first(), 'Thought.');
  await shows(cards.last(), 'Half a line.');
});

test("a call is denied in its sub-agent's card, with a reason that the model reads", async () => {
  const input = { order: 'A-1' };
  provider.reply = ({ tools, results }) => {
    if (results.length > 0) return `Told: ${results[0].text}`;
    const isClerk = tools.some(({ name }) => name === 'refund_order');
    return { calls: [isClerk ? { name: 'refund_order', input } : { name: 'refunds', input: { prompt: 'Refund.' } }] };
  };
  await client.runs.start({ thread: 'denied', agent: 'support', prompt: 'Refund it.' });
  const page = await open('/agents/support/chat?thread=denied', PHONE);
  const card = page.getByRole('article', { name: 'Refunds' });
  await expect.poll(() => isInView(card.getByText('refund_order needs an approval'))).toBe(true);
  await card.getByLabel('Reason, if you deny it').fill('Out of warranty');
  await button(card, 'Deny').press('Enter');
  await shows(card, 'Completed');
  expect(await card.innerText()).toMatch(/Told: .*Out of warranty/s);
  expect(await card.evaluate((element) => element.contains(document.activeElement))).toBe(true);
  await button(card, 'Details').click();
  await shows(card.locator('summary'), 'Denied');
});

test('a large upload shows its progress, can be cancelled, and arrives whole with its warning', async () => {
  provider.reply = () => 'Got it.';
  await client.threads.put('upload');
  const page = await open('/agents/listener/chat?thread=upload');
  const release = await holdWrite(page, '**/*X-Amz-Signature*');
  await attach(page, ['dump.bin', 'application/octet-stream', Buffer.alloc(7_000_000)]);
  await boxOf(page).fill('Keep this.');
  await boxOf(page).press('Enter');
  await counts(page.getByRole('progressbar', { name: 'Uploading dump.bin' }), 1);
  await shows(page.locator('.composer'), 'of 7 MB');
  await button(page, 'Cancel upload').click();
  await counts(page.getByRole('progressbar'), 0);
  expect(await client.runs.list('upload').all()).toEqual([]);

  release();
  await button(page, 'Send').click();
  await shows(chatOf(page), '1 warning');
  expect(await client.runs.list('upload').all()).toMatchObject([
    { prompt: 'Keep this.', files: [{ name: 'dump.bin', size: 7_000_000 }] },
  ]);
});

test('a structured answer shows as JSON, with every digit', async () => {
  provider.reply = () => '{"id":12345678901234567890,"note":"*a*"}';
  const input = { thread: 'typed', prompt: 'Go.', outputSchema: { type: 'object' } };
  await client.sendMessage({ ...input, agent: 'hello' });
  await client.delegate({ ...input, parent: 'hello', attachment: 'isolated' });
  const answers = (await open('/threads?thread=typed')).locator('.structured');
  await counts(answers.filter({ hasText: '"id": 12345678901234567890, "note": "*a*"' }), 2);
});
