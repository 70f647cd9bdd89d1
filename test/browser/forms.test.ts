import type { Page } from 'playwright-core';
import { describe, expect, test } from 'vitest';
import { button, confirm, expectAccessible, goTo, shows, startConsole } from './console.ts';
import { holdWrite, loseAnswers } from './network.ts';

const { stack, client, open } = await startConsole();

const idsLike = async (stem: string) =>
  (await client.agents.list().all()).map(({ id }) => id).filter((id) => id.startsWith(stem));
const field = (page: Page, label: string) => page.getByLabel(label, { exact: true });
const holds = (page: Page, label: string, value: string) =>
  expect.poll(() => field(page, label).inputValue()).toBe(value);

/** The field has the focus, is marked, and is described by the text. */
async function expectBeside(page: Page, label: string, text: string) {
  await shows(page.locator('.field:has([aria-invalid]:focus) .field-error'), text);
  expect(await field(page, label).getAttribute('aria-invalid')).toBe('true');
}

async function fillAttachment(page: Page, name: string, description: string) {
  await button(page, 'Attach sub agent').click();
  await field(page, 'Skill name').fill(name);
  await field(page, 'When to use it').fill(description);
  await field(page, 'Target agent').selectOption('+');
}

describe('a submit', () => {
  test('whose answers are lost says so, and is done once when it is tried again', async () => {
    const page = await open('/agents');
    await loseAnswers(page, '**/v1/agents/lost', 2);
    await button(page, 'New agent').click();
    await field(page, 'Name').fill('Lost');
    await button(page, 'Create agent').click();
    await shows(page.getByRole('alert'), 'may or may not have been done');
    await field(page, 'Instructions').fill('Added since.');
    await confirm(page, 'Create agent');
    await holds(page, 'Instructions', 'Added since.');
    expect(await idsLike('lost')).toEqual(['lost']);

    await loseAnswers(page, '**/attachments/*');
    await fillAttachment(page, 'Found', 'Always.');
    await confirm(page, 'Attach');
    expect(await client.attachments.list('lost').all()).toMatchObject([{ id: 'found', target: 'found' }]);
    expect(await idsLike('found')).toEqual(['found']);

    await goTo(page, '/agents/lost/tools');
    await loseAnswers(page, '**/v1/agents/lost');
    await button(page, 'Add tool').click();
    await field(page, 'Kind of tool').selectOption('mcp');
    await field(page, 'URL').fill(`${stack.url}/mcp`);
    await field(page, 'Secret headers').fill('X-Token: one');
    await confirm(page, 'Save');
    await loseAnswers(page, '**/v1/agents/lost');
    await button(page, /^Edit/).click();
    await field(page, 'Secret headers').fill('X-Other: two');
    await confirm(page, 'Save');
    expect((await client.agents.get('lost')).tools).toMatchObject([{ headerNames: ['X-Other'] }]);
  });

  test('makes one key and shows it, after a double press, a closed dialog and a lost answer', async () => {
    const page = await open('/keys');
    await loseAnswers(page, '**/v1/keys');
    const release = await holdWrite(page, '**/v1/keys');
    await button(page, 'New key').click();
    await field(page, 'Name').fill('Twice');
    for (const key of ['Enter', 'Enter', 'Escape']) await page.keyboard.press(key);
    await page.getByRole('link', { name: 'Agents' }).click();
    release();
    const key = await page.getByRole('dialog').getByText(/^st_/).innerText();
    const { body } = await stack.call('GET', '/v1/keys');
    expect(body.items).toMatchObject([{ name: 'Twice' }]);
    const me = await fetch(`${stack.url}/v1/me`, { headers: { authorization: `Bearer ${key}` } });
    expect(await me.json()).toMatchObject({ keyId: body.items[0].id });
  });

  test('that ends after the user has left is told where they are, and keeps its text if it failed', async () => {
    await client.agents.put('slow', {});
    const page = await open('/agents/slow');
    for (const outcome of ['write_conflict', undefined]) {
      const release = await holdWrite(page, '**/attachments/*');
      if (outcome) await fillAttachment(page, 'Late', 'Some day.');
      else await button(page, 'Attach sub agent').click();
      await holds(page, 'When to use it', 'Some day.');
      await button(page, 'Attach').click();
      await button(page, 'Hide').click();
      await page.getByRole('link', { name: 'API keys' }).click();
      release(outcome);
      await shows(page.getByRole('status'), outcome ? 'Others are changing this' : 'Late is attached');
      expect(page.url()).toMatch(/#\/keys$/);
      expect(await idsLike('late')).toEqual(outcome ? [] : ['late']);
      if (outcome) await page.getByRole('link', { name: 'Go back' }).click();
    }
  });

  test("merges with an edit of another limit or tool, and asks before it replaces someone's secret header", async () => {
    const tool = (name: string, more = {}) => ({
      type: 'http',
      name,
      description: 'd',
      inputSchema: {},
      url: `${stack.url}/${name}`,
      ...more,
    });
    await client.agents.put('both', { tools: [tool('a', { headers: { 'X-First': '1' } }), tool('b')] });
    const page = await open('/agents/both/limits');
    await field(page, 'Steps').fill('7');
    await client.agents.patch('both', { limits: { maxDepth: 2 } });
    await button(page, 'Save').click();
    await shows(page.getByRole('status'), 'Changes saved');

    await page.getByRole('link', { name: 'Tools' }).click();
    await button(page, 'Edit a').click();
    await client.agents.patch('both', {
      tools: [tool('a', { headers: { 'X-First': '2' } }), tool('b', { description: 'Theirs.' })],
    });
    await field(page, 'Secret headers').fill('X-Mine: 3');
    await button(page, 'Save').click();
    await shows(page.getByRole('alert'), 'Someone else has changed this too');
    expect((await client.agents.get('both')).tools[0]).toMatchObject({ headerNames: ['X-First'] });
    await confirm(page, 'Replace with mine');
    expect(await client.agents.get('both')).toMatchObject({
      limits: { maxSteps: 7, maxDepth: 2 },
      tools: [{ headerNames: ['X-Mine'] }, { description: 'Theirs.' }],
    });
  });
});

test('a draft outlives Escape, a reload, a sign-out and its agent, but holds no secret and joins no new agent', async () => {
  await client.agents.put('fleeting', { name: 'Fleeting' });
  const page = await open('/agents/fleeting/tools');
  await button(page, 'Add tool').click();
  await field(page, 'Name').fill('half_done');
  await field(page, 'Secret headers').fill('X-Token: s3cret');
  await page.keyboard.press('Escape');
  expect(await page.evaluate('JSON.stringify([sessionStorage, localStorage])')).not.toContain('s3cret');
  await page.reload();
  await button(page, 'Add tool').click();
  await holds(page, 'Name', 'half_done');
  await shows(page.getByRole('dialog'), 'Secret headers are not kept');
  await confirm(page, 'Cancel');

  await goTo(page, '/agents/fleeting');
  await field(page, 'Instructions').fill('An hour of work.');
  await button(page, 'Sign out').click();
  await field(page, 'API key').fill(stack.key);
  await page.keyboard.press('Enter');
  await holds(page, 'Instructions', 'An hour of work.');

  await client.agents.delete('fleeting');
  await client.agents.put('fleeting', { name: 'Another' });
  await button(page, 'Save').click();
  await shows(page.getByRole('main'), 'Fleeting was deleted while you had unsaved text');
  await holds(page, 'Unsaved changes', 'An hour of work.');
  await holds(page, 'Instructions', '');
  expect((await client.agents.get('fleeting')).instructions).toBe('');
  await expectAccessible(page);
});

test("a problem is in the user's language, beside its field, whoever finds it", async () => {
  await client.agents.put('fautif', {});
  const page = await open('/agents/fautif', { locale: 'fr' });
  async function expectRefused(label: string, wrong: string, text: string, right = '') {
    await field(page, label).fill(wrong);
    await button(page, 'Enregistrer').click();
    await expectBeside(page, label, text);
    await field(page, label).fill(right);
  }
  await expectRefused('Nom', '  ', 'obligatoire', 'Fautif');
  await expectRefused('Modèle', 'gpt', 'fournisseur/modèle');
  await page.getByText('Avancé').click();
  await expectRefused('Modèles de secours', 'offline/echo, nobody/x', 'nobody/x');
  await expectRefused('Schéma de sortie', '{\n"type": }', 'pas du JSON');
  await field(page, 'Schéma de sortie').fill('{"type": "colour"}');
  await page.getByText('Avancé').click();
  await button(page, 'Enregistrer').click();
  await expectBeside(page, 'Schéma de sortie', 'JSON Schema');
  await expectAccessible(page);

  await goTo(page, '/agents/fautif/tools');
  await button(page, 'Ajouter un outil').click();
  await field(page, 'Type d’outil').selectOption('mcp');
  await expectRefused('URL', 'ftp://127.0.0.1/', 'https://', `${stack.url}/mcp`);
  await expectRefused('En-têtes secrets', '\nsans valeur', 'ligne 2');
  await expectRefused('En-têtes secrets', 'Host: x', 'Host');
  expect(await page.getByRole('dialog').innerText()).not.toMatch(/tools\[|is set by/);
});
