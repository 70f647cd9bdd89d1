import { afterAll, expect, test } from 'vitest';
import { startProvider } from '../support/providers/index.ts';
import { button, expectAccessible, shows, startConsole } from './console.ts';

const provider = await startProvider('anthropic');
afterAll(() => provider.close());
const { client, open } = await startConsole({ env: { ...provider.env, SUBTHREAD_MODEL: provider.model } });

test('a discarded reply, withheld content and the warnings of a run show, in English and in French', async () => {
  provider.reply = ({ text, prompt }) => {
    if (provider.requests.length === 1) return '';
    return text.includes('POISON') ? { fault: 'content-filter' } : prompt === 'one' ? 'POISON' : 'Done.';
  };
  for (const prompt of ['one', 'two']) await client.sendMessage({ thread: 'noted', agent: 'hello', prompt });

  const page = await open('/agents/hello/chat?thread=noted');
  const main = page.getByRole('main');
  await shows(main, 'A reply of the model was not kept. It was empty.');
  await shows(main, 'Content that the provider refused is no longer sent');
  await shows(main, '1 warning');
  expect((await main.innerText()).match(/An earlier turn is withheld/g)).toHaveLength(1);
  await expectAccessible(page);

  const french = (await open('/agents/hello/chat?thread=noted', { locale: 'fr-FR' })).getByRole('main');
  for (const text of ['n’a pas été conservée', 'Un contenu refusé', '1 avertissement']) await shows(french, text);
  await shows(french, 'Une partie de l’historique n’est plus envoyée au modèle.');
  expect(await french.innerText()).not.toContain('withheld');
  await french.getByText('Détails techniques (en anglais)').click();
  await shows(french, 'An earlier turn is withheld');
});

test("a save keeps the agent's fields that the console does not show", async () => {
  const hidden = {
    fallbackModels: ['offline/echo'],
    temperature: 0,
    reasoningEffort: 'low',
    outputSchema: { type: 'object' },
  };
  await client.agents.put('tuned', hidden);
  const page = await open('/agents/tuned/limits');
  await page.getByRole('spinbutton').first().fill('7');
  await button(page, 'Save').click();
  await expect.poll(() => client.agents.get('tuned')).toMatchObject({ ...hidden, limits: { maxSteps: 7 } });
});
