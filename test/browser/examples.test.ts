import { readFile } from 'node:fs/promises';
import type { Page } from 'playwright-core';
import { expect, test } from 'vitest';
import { promptOf, SCENES } from '../../infra/local/examples/scenes.ts';
import { button, confirm, counts, expectAccessible, goTo, isInView, send, shows, startConsole } from './console.ts';

const { client, open } = await startConsole();

const cardsOf = (page: Page) => page.getByRole('region', { name: 'Chat' }).getByRole('article');

async function play(attachment: string) {
  const page = await open('/agents/planner/chat');
  const { lines } = SCENES.find((scene) => scene.attachment === attachment);
  for (const [index, line] of lines.entries()) {
    await send(page, promptOf(line, { offline: true }));
    await shows(cardsOf(page).nth(index), 'Completed');
  }
  await counts(button(page, 'Cancel run'), 0);
  return { page, cards: cardsOf(page), panel: page.getByRole('complementary'), dialog: page.getByRole('dialog') };
}

test.each(['hello', 'planner'])('on the offline model, two clicks show the switch at work in %s', async (agent) => {
  const page = await open(`/agents/${agent}/chat`);
  await shows(page.locator('.composer'), 'offline/echo is not an LLM');
  await button(page, 'Try a shared session').click();
  await shows(cardsOf(page).nth(1), 'Continued: remembers 1 earlier turn');
  await shows(cardsOf(page).nth(1), 'The code word is plum.');
  await counts(button(page, 'Regenerate'), 1);
  await expect.poll(() => isInView(cardsOf(page).nth(1).locator('.receipt'))).toBe(true);
  await button(page, 'Try an isolated session').click();
  await shows(cardsOf(page).nth(3), 'Completed');
  expect(await cardsOf(page).nth(3).innerText()).toContain('Fresh: the switch is off');
  expect(await cardsOf(page).nth(3).innerText()).not.toContain('plum');
  await expectAccessible(page);
});

test('market study: the second call continues the first, in one timeline, and a new conversation forgets', async () => {
  const { page, cards, panel, dialog } = await play('research');
  await shows(cards.first(), 'Fresh: first call in this conversation');
  await shows(cards.last(), 'Continued: remembers 1 earlier turn');
  expect(await cards.last().innerText()).toMatch(/\d m?s · [\d,]+ tokens/);
  await shows(page.getByRole('link', { name: /Market study/ }), 'remembers 2 turns');

  await button(cards.last(), 'Timeline').click();
  await counts(panel.getByRole('article'), 2);
  await panel.getByText('search_companies', { exact: true }).click();
  await shows(panel.getByRole('article', { name: 'Turn 1' }), '"query": "robots"');
  await expectAccessible(page);
  await button(panel, 'What the model saw').last().click();
  await shows(dialog, 'Find the companies that make robots.');
  await page.keyboard.press('Escape');

  await page.reload();
  await shows(panel.locator('[aria-current]'), 'Turn 2');
  await page.keyboard.press('Escape');
  await counts(panel, 0);

  await button(page, 'New conversation').click();
  await shows(page.getByRole('main'), 'every sub agent starts afresh');
  await page.getByLabel('Send to').selectOption('research');
  await send(page, 'What did we find?');
  await shows(cards, 'Fresh: first call in this conversation');
  await shows(cards, 'I was sent 0 earlier turns');
  await shows(page.getByRole('navigation', { name: 'Conversations' }), 'Find the companies that make robots.');
});

test('drafting: each version is previewed, compared and downloaded', async () => {
  const { page, cards, dialog } = await play('drafting');
  await shows(cards.last(), 'Continued: remembers 2 earlier turns');
  await button(cards.first(), /brief\.md/).click();
  await shows(dialog.getByRole('listitem'), 'Launch: March');
  await dialog.getByLabel('Version').selectOption('3');
  await dialog.getByLabel('Compare with').selectOption('2');
  await shows(dialog.getByRole('insertion'), 'Budget: 55,000');
  expect(await dialog.getByRole('deletion').allInnerTexts()).toEqual(['- Budget: 40,000']);
  await expectAccessible(page);

  const [download] = await Promise.all([page.waitForEvent('download'), button(dialog, 'Download').click()]);
  expect(download.suggestedFilename()).toBe('brief.md');
  expect(await readFile(await download.path(), 'utf8')).toBe('# New website\n\n- Launch: May\n- Budget: 55,000\n');
});

test('images: isolated calls stay separate cards, each with its picture', async () => {
  const { page, cards, dialog } = await play('images');
  for (const card of await cards.all()) await shows(card, 'Fresh: the switch is off');
  await counts(button(page, 'Timeline'), 0);
  await button(cards.last(), /picture\.svg/).click();
  const picture = dialog.getByRole('img', { name: 'picture.svg' });
  await expect.poll(() => picture.evaluate((image: HTMLImageElement) => image.naturalWidth)).toBe(480);
});

test('a thread made over the API shows, follows new calls, and is reset, renamed, exported and deleted', async () => {
  const delegate = (prompt: string) =>
    client.delegate({ thread: 'crm:42', parent: 'hello', attachment: 'shared', prompt });
  await delegate('The code word is plum.');
  const page = await open('/threads');
  await page.getByRole('link', { name: /crm:42/ }).click();
  await button(page, 'Timeline').click();
  const panel = page.getByRole('complementary');
  await button(panel, 'Reset session').click();
  await confirm(page, 'Reset session');
  await shows(panel, 'all above is forgotten');
  await delegate('What is the code word?');
  await shows(cardsOf(page).nth(1), 'Fresh: the session was reset');
  await shows(panel.getByRole('article').nth(1), 'I was sent 0 earlier turns');

  await button(page, 'Rename conversation').click();
  await page.getByLabel('Title').fill('Plums');
  await confirm(page, 'Save');
  expect((await client.threads.get('crm:42')).title).toBe('Plums');
  const [download] = await Promise.all([page.waitForEvent('download'), button(page, 'Export conversation').click()]);
  expect(await readFile(await download.path(), 'utf8')).toMatch(/plum.*\{"type":"end"\}\n$/s);

  await button(page, 'Delete conversation').click();
  await confirm(page, 'Delete conversation');
  await expect(client.threads.get('crm:42')).rejects.toMatchObject({ code: 'thread_not_found' });
  await goTo(page, '/threads?thread=crm:42');
  await shows(page.getByRole('alert'), 'This conversation cannot be found');
});

test('a long session opens at its newest page, or at the call that was clicked, and shows its summaries', async () => {
  await client.agents.patch('listener', { contextTokens: 2_000 });
  const call = { thread: 'long', parent: 'hello', attachment: 'shared' };
  for (let turn = 1; turn < 45; turn++) await client.runs.start({ ...call, prompt: `Note ${turn}.` });
  const last = await client.delegate({ ...call, prompt: 'Note 45.' });
  const page = await open(`/threads?thread=long&session=${last.session.id}`);
  const turn = (number: number) => page.getByRole('article', { name: `Turn ${number}`, exact: true });
  await expect.poll(() => isInView(turn(45).locator('.run-foot'))).toBe(true);
  await counts(turn(3), 0);
  await shows(turn(45), 'of them as a summary');
  await shows(page.getByRole('complementary'), 'older turns summarised');

  await counts(cardsOf(page), 40);
  await button(page.getByRole('region', { name: 'Chat' }), 'Show earlier').click();
  await counts(cardsOf(page), 45);
  await button(cardsOf(page).nth(2), 'Timeline').click();
  await expect.poll(() => isInView(turn(3))).toBe(true);
  await counts(page.getByRole('complementary').getByRole('article'), 45);
});
