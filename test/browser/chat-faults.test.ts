import { once } from 'node:events';
import { describe, expect, test } from 'vitest';
import { attach, boxOf, chatOf, halting, PHONE, startChat } from './chat.ts';
import { button, counts, expectAccessible, goTo, isInView, send, shows } from './console.ts';
import { holdWrite, loseAnswers } from './network.ts';

const { provider, client, open } = await startChat();

async function openChat(thread: string, agent = 'listener', settings = {}) {
  await client.threads.put(thread);
  return open(`/agents/${agent}/chat?thread=${thread}`, settings);
}

describe('no work is lost or done twice', () => {
  test('a draft outlives a reload, and a first message whose answer is lost makes one conversation', async () => {
    provider.reply = () => 'Heard.';
    await client.agents.put('once', {});
    await client.attachments.put('once', 'aide', { target: 'listener', description: 'd' });
    const page = await open('/agents/once/chat');
    page.on('dialog', (dialog) => dialog.accept());
    await page.getByLabel('Send to').selectOption('aide');
    await boxOf(page).fill('Only once.');
    await loseAnswers(page, '**/delegations', Number.POSITIVE_INFINITY);
    await boxOf(page).press('Enter');
    await shows(page.locator('.composer'), 'it will not arrive twice');
    await page.unrouteAll();

    await page.reload();
    await expect.poll(() => boxOf(page).inputValue()).toBe('Only once.');
    await button(page, 'Send').dblclick();
    await shows(chatOf(page), 'Heard.');
    const threads = await client.threads.list({ agent: 'once' }).all();
    expect(threads).toMatchObject([{ title: 'Only once.' }]);
    expect(await client.runs.list(threads[0].id).all()).toMatchObject([{ attachment: 'aide' }]);
    await expect.poll(() => page.getByLabel('Send to').inputValue()).toBe('aide');
  });

  test('whoever leaves during a slow send is told its outcome, and is not pulled back', async () => {
    provider.reply = () => 'Heard.';
    const page = await open('/agents/listener/chat');
    async function sendAndLeave(refusal?: string) {
      const release = await holdWrite(page, '**/messages');
      await Promise.all([page.waitForRequest('**/messages'), boxOf(page).press('Enter')]);
      await goTo(page, '/agents');
      await counts(boxOf(page), 0);
      release(refusal);
    }
    await boxOf(page).fill('Slowly.');
    await sendAndLeave('agent_not_found');
    await page.locator('.toast[data-tone=danger]').getByRole('link').click();
    await expect.poll(() => boxOf(page).inputValue()).toBe('Slowly.');

    await sendAndLeave();
    await shows(page.locator('.toast'), 'Your message was sent.');
    expect(page.url()).toMatch(/#\/agents$/);
    await goTo(page, '/agents/listener/chat');
    expect(await boxOf(page).inputValue()).toBe('');
  });
});

describe('the screen says what is true', () => {
  test('a prompt shows as it was typed, and a long reply has "Show more"', async () => {
    const typed = '2*3*4 and __init__.py';
    provider.reply = () => `${'A long paragraph.\n\n'.repeat(60)}The total is 1234567.`;
    const page = await openChat('typed', 'hello');
    await send(page, typed);
    await shows(page.locator('.said'), typed);
    await page.getByLabel('Send to').selectOption('shared');
    await send(page, typed);
    const card = page.getByRole('article');
    await shows(card, typed);
    const total = card.getByText('The total is 1234567.');
    await button(card, 'Show more').click();
    await expect.poll(() => total.scrollIntoViewIfNeeded().then(() => isInView(total))).toBe(true);
  });

  test('a failed or cancelled message says whether it is remembered, and Retry sends its files again', async () => {
    provider.reply = () => ({ fault: 'auth' });
    const page = await openChat('retried');
    await attach(page, ['notes.txt', 'text/plain', 'Plums are purple.']);
    await send(page, 'Read this.');
    await shows(chatOf(page), 'The agent will not remember this message.');

    provider.reply = ({ signal }) => ({ text: halting('Reading', once(signal, 'abort')) });
    await button(page, 'Retry').click();
    await shows(chatOf(page), 'Reading');
    await button(page, 'Cancel run').click();
    await shows(chatOf(page), 'The agent will remember this message');

    provider.reply = () => 'Read.';
    await button(page, 'Retry').click();
    await shows(chatOf(page), 'Read.');
    const { prompts, text } = provider.requests.at(-1);
    expect(prompts).toHaveLength(1);
    expect(text).toContain('Plums are purple.');
  });

  test('a message from the API is done again only after the box has said what it goes without', async () => {
    provider.reply = () => '{}';
    const asked = { thread: 'api', agent: 'listener', prompt: 'Go.', metadata: { order: 7 } };
    await client.sendMessage({ ...asked, outputSchema: { type: 'object' }, secrets: { shop: 'token-of-ann' } });
    const page = await open('/agents/listener/chat?thread=api');
    await button(page, 'Regenerate').click();
    await shows(page.locator('.composer'), 'with secrets or an output schema, it is now sent without them');
    expect(await client.runs.list('api').all()).toHaveLength(1);

    await boxOf(page).press('Enter');
    await shows(chatOf(page), '1 undone message');
    await expect.poll(() => client.runs.list('api', { order: 'asc' }).all()).toMatchObject([{ rewound: true }, asked]);
  });

  test('a throttled provider, a cancelled call and an empty reply are each called what they are', async () => {
    provider.reply = () => ({ fault: 'throttle', retryAfterSeconds: 20 });
    const page = await openChat('named', 'support');
    await send(page, 'Hello.');
    await shows(chatOf(page), 'has been limiting requests since');
    await shows(chatOf(page), 'Waiting for the provider');
    await button(page, 'Cancel run').click();
    await shows(chatOf(page), 'Cancelled');

    await client.agents.put('asker', {
      tools: [{ type: 'client', name: 'ask', description: 'd', inputSchema: { type: 'object' } }],
    });
    provider.reply = ({ prompt, results }) =>
      results.length > 0 ? '' : { calls: [{ name: 'ask', input: { prompt } }] };
    await client.threads.put('stopped');
    await goTo(page, '/agents/asker/chat?thread=stopped');
    await shows(chatOf(page), 'Nothing here yet');
    await send(page, 'Ask me.');
    await shows(chatOf(page), 'ask needs an answer');
    await button(page, 'Cancel run').click();
    await shows(page.locator('summary'), 'Stopped');
    await shows(chatOf(page), 'Cancelled');
    await counts(button(page, 'Send the answer'), 0);
    expect(await chatOf(page).innerText()).not.toContain('Failed');

    await send(page, 'Ask me again.');
    await page.getByLabel('Answer', { exact: true }).fill('Yes.');
    await button(page, 'Send the answer').click();
    await shows(page.locator('.exchange').last(), 'empty');
  });

  test('a shared call under an isolated one says how long it lasts, and its file shows on the outer card', async () => {
    await client.agents.put('outer', {});
    await client.attachments.put('outer', 'plan', { target: 'planner', description: 'd' });
    provider.reply = ({ prompt, results }) => {
      const write = { name: 'write_deliverable', input: { name: 'deep.md', content: 'Deep.' } };
      const call = prompt === 'Plan.' ? { name: 'drafting', input: { prompt: 'Write.' } } : write;
      return results.length > 0 ? 'Done.' : { calls: [call] };
    };
    await client.delegate({ thread: 'deep', parent: 'outer', attachment: 'plan', prompt: 'Plan.' });
    const page = await open('/threads?thread=deep');
    await counts(button(page, /deep\.md/), 1);
    await button(page, 'Details').click();
    await shows(page.getByRole('article', { name: 'Drafting' }), 'first call within this isolated call');
  });

  test('"Send to" stays as the user left it, and the page follows what is changed elsewhere', async () => {
    provider.reply = () => 'Heard.';
    await client.agents.put('lead', {});
    await client.attachments.put('lead', 'aide', { target: 'listener', description: 'd', sessionMode: 'shared' });
    await client.delegate({ thread: 'elsewhere', parent: 'lead', attachment: 'aide', prompt: 'One.' });
    const page = await open('/agents/lead/chat?thread=elsewhere');
    const team = page.getByRole('region', { name: 'What each sub agent remembers' });
    await shows(team, 'remembers 1 turn');
    expect(await page.getByLabel('Send to').inputValue()).toBe('');
    await page.getByLabel('Send to').selectOption('aide');
    await page.clock.install();
    await page.reload();
    await shows(team, 'remembers 1 turn');
    expect(await page.getByLabel('Send to').inputValue()).toBe('aide');

    await client.attachments.patch('lead', 'aide', { sessionMode: 'isolated' });
    await page.clock.fastForward(5_000);
    await shows(team, 'fresh on every call');
    await client.threads.delete('elsewhere');
    await page.clock.fastForward(5_000);
    await shows(page.getByRole('alert'), 'This conversation cannot be found');
    await counts(page.getByRole('article'), 0);
  });
});

describe('all can be done and read', () => {
  test('in French, a file with no text, too many files and a failed run are explained in French', async () => {
    provider.reply = () => ({ fault: 'quota' });
    const page = await openChat('french', 'listener', { locale: 'fr-FR' });
    const problem = page.locator('.composer').getByRole('alert');
    await attach(page, ['a.txt', 'text/plain', 'a']);
    await button(page, 'Envoyer').click();
    await shows(problem, 'Écrivez quelques mots');
    await send(page, 'Bonjour.');
    await shows(chatOf(page).getByRole('alert'), 'n’a plus de crédit');

    await attach(page, ...Array.from({ length: 40 }, (_, index): [string, string, string] => [`${index}`, '', 'a']));
    await boxOf(page).fill('Trop.');
    await button(page, 'Envoyer').click();
    await shows(problem, 'Retirez-en');
    await expectAccessible(page);
  });

  test('a message and an isolated call each have a link, and a link that misses says why', async () => {
    provider.reply = ({ prompt, results }) =>
      prompt === 'First.' && results.length === 0
        ? { calls: [{ name: 'isolated', input: { prompt: 'Alone.' } }] }
        : 'Line.\n\n'.repeat(30);
    for (const prompt of ['First.', 'Second.']) await client.sendMessage({ thread: 'links', agent: 'hello', prompt });
    const page = await open('/agents/hello/chat?thread=links', { permissions: ['clipboard-read', 'clipboard-write'] });
    await counts(button(page, 'Copy link'), 3);
    const links: string[] = [];
    for (const copy of await button(page, 'Copy link').all()) {
      const copied = () => page.evaluate(() => navigator.clipboard.readText());
      const before = await copied();
      await copy.click();
      await expect.poll(copied).not.toBe(before);
      links.push(await copied());
    }
    const [call, message] = links;

    await page.goto(message);
    await expect.poll(() => isInView(page.locator('.said .prompt').first())).toBe(true);
    await page.goto(call);
    await shows(page.getByRole('complementary'), 'Alone.');
    await page.goto(call.slice(0, -2));
    await shows(page.getByRole('main'), 'The link may be incomplete');
    await page.goto(call.replace('links', 'other'));
    await shows(page.getByRole('alert'), 'a workspace other than “default”');
  });

  test('a large picture, a sent file and a YAML deliverable are shown, an undone one too', async () => {
    const input = { name: 'ci.yaml', mediaType: 'application/yaml', content: 'steps: [build]' };
    provider.reply = ({ results }) =>
      results.length > 0 ? 'Done.' : { calls: [{ name: 'write_deliverable', input }] };
    const picture = `<svg xmlns="http://www.w3.org/2000/svg" width="64" height="64"/>${' '.repeat(600_000)}`;
    const page = await openChat('files', 'writer');
    await attach(page, ['big.svg', 'image/svg+xml', picture], ['run.sh', 'application/x-sh', 'echo plum']);
    await send(page, 'Look.');
    await counts(button(page, 'Regenerate'), 1);
    const thumbnail = chatOf(page)
      .getByRole('button', { name: /big\.svg/ })
      .locator('img');
    await expect.poll(() => thumbnail.evaluate((image: HTMLImageElement) => image.naturalWidth)).toBe(64);
    for (const [name, text] of [
      [/run\.sh/, 'echo plum'],
      [/ci\.yaml/, 'steps: [build]'],
    ] as const) {
      await button(page, name).click();
      await shows(page.getByRole('dialog'), text);
      await page.keyboard.press('Escape');
    }

    // The new reply's file is version 1 too, and each must open as it was written.
    input.content = 'steps: [test]';
    await button(page, 'Regenerate').click();
    await button(page, '1 undone message').click();
    await counts(button(page, /ci\.yaml/), 2);
    for (const [place, text] of ['steps: [build]', 'steps: [test]'].entries()) {
      await button(page, /ci\.yaml/)
        .nth(place)
        .click();
      await shows(page.getByRole('dialog'), text);
      await page.keyboard.press('Escape');
    }
  });

  test('on a phone, upright or sideways, the messages have room and every button is whole and large', async () => {
    provider.reply = () => 'Heard.';
    await client.delegate({ thread: 'phone', parent: 'hello', attachment: 'shared', prompt: 'One.' });
    const page = await open('/agents/hello/chat?thread=phone', PHONE);
    await boxOf(page).fill('Two');
    await boxOf(page).press('Enter');
    expect(await boxOf(page).inputValue()).toBe('Two\n');
    await button(page, 'Send').tap();
    await counts(button(page, 'Regenerate'), 1);
    const unfit = await page.locator('.conversation .button:visible').evaluateAll((buttons: HTMLElement[]) =>
      buttons.flatMap((element) => {
        const { width, height, right } = element.getBoundingClientRect();
        const isBlank = !element.textContent && !element.querySelector('svg')?.checkVisibility();
        return Math.min(width, height) < 44 || right > innerWidth || isBlank
          ? element.title || element.textContent
          : [];
      }),
    );
    expect(unfit).toEqual([]);
    await expectAccessible(page);

    await page.setViewportSize({ width: 740, height: 340 });
    await page.reload();
    await expect.poll(() => isInView(button(page, 'Send'))).toBe(true);
    const { y, height } = await chatOf(page).boundingBox();
    expect(y).toBeGreaterThanOrEqual(0);
    expect(height).toBeGreaterThan(200);
  });
});
