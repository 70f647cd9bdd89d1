import { once } from 'node:events';
import { expect, test } from 'vitest';
import { halting, startChat } from './chat.ts';
import { button, counts, expectAccessible, goTo, send, shows } from './console.ts';

const { provider, client, open } = await startChat();

test("a reply shows while it is being written, and so does a sub-agent's in the panel", async () => {
  const [child, parent] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
  provider.reply = ({ prompt, results }) => {
    if (prompt === 'Think.')
      return { reasoning: 'Weighing it up.', text: halting('Half a', child.promise, ' thought.') };
    if (results.length > 0) return { text: halting('It **is**', parent.promise, ' done.') };
    return { text: 'Let me ask.', calls: [{ name: 'shared', input: { prompt: 'Think.' } }] };
  };
  const page = await open('/agents/hello/chat');
  const [chat, panel] = [page.getByRole('region', { name: 'Chat' }), page.getByRole('complementary')];
  await send(page, 'Go.');
  await shows(chat.getByRole('article'), 'Working');
  await button(chat, 'Timeline').click();
  await shows(panel, 'Half a');
  await expectAccessible(page);
  child.resolve();
  await shows(panel, 'Completed');
  await panel.getByText('Reasoning').click();
  await shows(panel, 'Weighing it up.');
  expect((await panel.innerText()).match(/Half a.*/g)).toEqual(['Half a thought.']);

  await shows(chat, 'It is');
  await page.reload();
  await shows(chat, 'It is');
  parent.resolve();
  await counts(button(page, 'Cancel run'), 0);
  await shows(chat, 'It is done.');
  expect((await chat.innerText()).match(/Let me ask|It is.*/g)).toEqual(['Let me ask', 'It is done.']);
});

test('with more live cards open than a browser has connections, a run can still be cancelled', async () => {
  provider.reply = ({ prompt, signal }) =>
    prompt === 'Fan out.'
      ? { calls: Array.from({ length: 7 }, () => ({ name: 'isolated', input: { prompt: 'Wait.' } })) }
      : { text: halting('So far', once(signal, 'abort')) };
  const page = await open('/agents/hello/chat');
  await send(page, 'Fan out.');
  const cards = page.getByRole('article');
  await counts(cards.filter({ hasText: 'Working' }), 7);
  for (const card of await cards.all()) await button(card, 'Details').click();
  await shows(cards.first(), 'So far');
  await button(page, 'Cancel run').last().click();
  await counts(cards.filter({ hasText: 'Cancelled' }), 7);
  await counts(button(page, 'Cancel run'), 0);
});

test('a card reads its steps again after a failure, opens up to nested delegations, and says why each ended', async () => {
  await client.agents.put('chief', {});
  await client.attachments.put('chief', 'team', { target: 'hello', description: 'd' });
  provider.reply = ({ prompt, results }) => {
    if (prompt === 'Fail.') return { fault: 'auth' };
    if (prompt === 'Ramble.') return { text: 'On and on', finish: 'length' };
    const calls = ['Fail.', 'Ramble.'].map((task) => ({ name: 'isolated', input: { prompt: task } }));
    return results.length > 0 ? 'Mixed.' : { calls };
  };
  await client.delegate({ thread: 'nested', parent: 'chief', attachment: 'team', prompt: 'Try both.' });
  const page = await open('/agents/chief/chat?thread=nested', { colorScheme: 'dark' });
  const down = { status: 400, json: { code: 'down', detail: 'Down.' } };
  await page.route('**/events*', (route) => route.fulfill(down));
  await button(page, 'Details').click();
  await shows(page.getByRole('alert'), '(down)');
  await page.unrouteAll();
  const nested = page.getByRole('article', { name: 'team' }).getByRole('article', { name: 'Isolated listener' });
  await shows(nested.first().getByRole('alert'), 'The run failed.');
  await counts(page.getByRole('alert'), 1);
  await shows(nested.last(), 'Cut short by a limit: Output tokens in a step');
  await expectAccessible(page);
});

test('a message whose answer is lost keeps its text and its file, and runs once when sent again', async () => {
  provider.reply = () => 'Heard.';
  await client.threads.put('flaky');
  const page = await open('/agents/listener/chat?thread=flaky');
  await page.route('**/messages', (route) => route.fetch().then(() => route.abort()));
  const box = page.getByRole('textbox', { name: 'Message' });
  await box.fill('Only once.');
  await page
    .locator('[type=file]')
    .setInputFiles({ name: 'é.txt', mimeType: 'text/plain', buffer: Buffer.from('abc') });
  await box.press('Enter');
  await shows(page.locator('.composer'), 'it will not arrive twice');
  await page.unrouteAll();
  await box.press('Enter');
  await expect.poll(() => box.inputValue()).toBe('');
  expect(await client.runs.list('flaky').all()).toMatchObject([
    { prompt: 'Only once.', files: [{ name: 'é.txt', size: 3 }] },
  ]);
});

test('markup in names, prompts, replies and files stays text, and fetches nothing', async () => {
  const markup = '<img src=x onerror=document.title=1><b>bold';
  const picture = new URL('/picture.png', provider.url).href;
  const reply = `${markup}\n\n![chart](${picture}) [run](javascript:void(0)) [switch](#key=other)\n\n|a|\n|-:|\n|*b*|`;
  const file = { name: '<i>.html', mediaType: 'text/html', content: markup };
  provider.reply = ({ results }) =>
    results.length > 0 ? reply : { calls: [{ name: 'write_deliverable', input: file }] };
  await client.agents.put('marked', { name: markup, instructions: markup });
  await client.attachments.put('marked', 'skill', { target: 'writer', name: markup, description: markup });
  await client.threads.put('marked', { title: markup });
  await client.delegate({ thread: 'marked', parent: 'marked', attachment: 'skill', prompt: markup });

  const page = await open('/agents');
  const injected = page.locator('main :is(img, b, i, iframe, script)');
  for (const place of ['/agents', '/agents/marked/sub-agents', '/agents/marked/chat?thread=marked']) {
    await goTo(page, place);
    await shows(page.locator(place === '/agents' ? '.tiles' : 'article'), markup);
    await counts(injected, 0);
  }
  await button(page, 'Details').click();
  await shows(page.getByRole('cell').locator('em'), 'b');
  const links = page.getByRole('article').getByRole('link');
  expect(await links.evaluateAll((all) => all.map((link) => link.getAttribute('href')))).toEqual([picture]);
  await button(page, /<i>\.html/).click();
  await shows(page.getByRole('dialog'), markup);
  await counts(injected, 0);
  expect(await page.title()).toBe(`${markup} · Subthread`);
});
