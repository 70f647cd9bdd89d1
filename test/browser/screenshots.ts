/**
 * Takes the pictures of docs/guides/console.md: `npm run build && node test/browser/screenshots.ts`.
 * The model is a stand-in whose replies are written below. The service, its sessions and its receipts are real.
 * `pngquant --force --ext .png docs/images/*.png` then makes them a third of the size.
 */
import { join } from 'node:path';
import type { Locator, Page } from 'playwright-core';
import { startProvider } from '../support/providers/index.ts';
import { launchChromium } from './chromium.ts';
import { startExampleStack } from './example-stack.ts';

const TURNS = [
  {
    say: 'Who makes robots in our register?',
    task: 'Find the companies that make robots.',
    call: { name: 'search_companies', input: { query: 'robots' } },
    found: 'Three: **Examplia Robotics**, **Madeup Motion** and **Fictive Arms**.',
    answer: 'Three companies do. What would you like to know about them?',
  },
  {
    say: 'Who runs them, and how big are they?',
    task: 'Get their directors and figures.',
    call: { name: 'company_details', input: { names: 'Examplia Robotics, Madeup Motion, Fictive Arms' } },
    found: [
      '| Company | Director | Staff |',
      '|-|-|-:|',
      '| Examplia Robotics | Alder | 85 |',
      '| Madeup Motion | Birch | 22 |',
      '| Fictive Arms | Cedar | 190 |',
    ].join('\n'),
    answer: 'Fictive Arms is the largest. The researcher worked from its earlier list, with no new search.',
  },
];

const provider = await startProvider('openai', {
  reply({ prompt, results }) {
    const turn = TURNS.find(({ say, task }) => prompt === say || prompt === task);
    if (results.length > 0) return prompt === turn.say ? turn.answer : turn.found;
    return { calls: [prompt === turn.say ? { name: 'research', input: { prompt: turn.task } } : turn.call] };
  },
});
const { stack, client } = await startExampleStack({
  env: { ...provider.env, SUBTHREAD_MODEL: 'openai/scripted-stand-in' },
});
await client.threads.put('robots', { title: 'Robot makers' });
for (const { say } of TURNS) await client.sendMessage({ thread: 'robots', agent: 'planner', prompt: say });

const browser = await launchChromium();
const page = await browser.newPage({ viewport: { width: 1440, height: 1180 }, timezoneId: 'UTC' });

async function take(name: string, subject: Page | Locator = page) {
  await page.mouse.move(0, 0);
  await page.waitForLoadState('networkidle');
  await subject.screenshot({
    path: join(import.meta.dirname, `../../docs/images/${name}.png`),
    animations: 'disabled',
  });
}

await page.goto(`${stack.url}/#key=${stack.key}`);
await page.goto(`${stack.url}/#/agents/planner/chat?thread=robots`);
await page.getByRole('button', { name: 'Timeline', exact: true }).nth(1).click();
await page.getByRole('article', { name: 'Turn 2' }).waitFor();
await page.getByText('Researcher · remembers').waitFor();
await take('console');

await page.setViewportSize({ width: 1400, height: 720 });
await page.getByRole('link', { name: 'Sub agents' }).click();
await page.getByRole('switch').first().waitFor();
await take('canvas');

await page.getByRole('button', { name: 'Attach sub agent' }).click();
const dialog = page.getByRole('dialog');
await dialog.getByLabel('Skill name').fill('Press release');
await dialog.getByLabel('When to use it').fill('To write the press release, or to change it.');
await dialog.getByLabel('Target agent').selectOption('writer');
await dialog.getByRole('switch').click();
await dialog.evaluate(({ style }) => style.setProperty('border-radius', '0'));
await take('attach', dialog);

await Promise.all([browser.close(), stack.stop(), provider.close()]);
