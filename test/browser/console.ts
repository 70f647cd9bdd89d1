import axe from 'axe-core';
import type { BrowserContextOptions, Locator, Page } from 'playwright-core';
import { afterAll, expect, onTestFinished } from 'vitest';
import type { StackOptions } from '../../infra/local/stack.ts';
import { launchChromium } from './chromium.ts';
import { startExampleStack } from './example-stack.ts';

export const SWITCH = 'Keep sub agent discussion in the same session';

/** A stack with the examples and a browser, until the file's tests end. */
export async function startConsole(options?: Partial<StackOptions>) {
  const [browser, { stack, client }] = await Promise.all([launchChromium(), startExampleStack(options)]);
  afterAll(async () => {
    await browser.close();
    await stack.stop();
  });

  /** A new profile. The test fails if the page throws, breaks its CSP, or asks for anything outside the stack's URL. */
  async function visit(url: string, settings: BrowserContextOptions = {}) {
    const context = await browser.newContext({
      viewport: { width: 1400, height: 900 },
      reducedMotion: 'reduce',
      ...settings,
    });
    context.setDefaultTimeout(60_000);
    const page = await context.newPage();
    const faults: string[] = [];
    page.on('pageerror', (error) => faults.push(String(error)));
    page.on('console', (line) => /Content.Security.Policy/i.test(line.text()) && faults.push(line.text()));
    page.on('request', (request) => request.url().startsWith(stack.url) || faults.push(`Asked for ${request.url()}`));
    onTestFinished(async () => {
      await context.close();
      expect(faults).toEqual([]);
    });
    await page.goto(url);
    return page;
  }

  /** Signs in by the link that `npm start` prints, then goes to `place`. */
  async function open(place: string, { key = stack.key, ...settings }: BrowserContextOptions & { key?: string } = {}) {
    const page = await visit(`${stack.url}/#key=${encodeURIComponent(key)}`, settings);
    await goTo(page, place);
    return page;
  }

  return { stack, client, visit, open };
}

/** Resolves once the console has heard of the new address, so the next step cannot act on the view that it leaves. */
export function goTo(page: Page, place: string) {
  return page.evaluate(async (hash) => {
    const before = location.href;
    location.hash = hash;
    if (location.href !== before) await new Promise((heard) => addEventListener('hashchange', heard, { once: true }));
  }, place);
}

export function button(within: Page | Locator, name: string | RegExp) {
  return within.getByRole('button', { name, exact: true });
}

/** Waits until it shows the text. */
export function shows(locator: Locator, text: string) {
  return expect.poll(async () => (await locator.allInnerTexts()).join('\n')).toContain(text);
}

export function counts(locator: Locator, count: number) {
  return expect.poll(() => locator.count()).toBe(count);
}

/** Presses a dialog's button, and waits for the dialog to close. */
export async function confirm(page: Page, name: string) {
  await button(page.getByRole('dialog'), name).click();
  await counts(page.getByRole('dialog'), 0);
}

export async function send(page: Page, prompt: string) {
  const box = page.getByRole('textbox', { name: 'Message' });
  await box.fill(prompt);
  await page.locator('.composer [type=submit]').click();
  await page.waitForURL(/thread=/);
  await page.locator('.conversation .scroller').waitFor({ state: 'attached' });
  await expect.poll(() => box.inputValue()).toBe('');
}

export function isInView(locator: Locator) {
  return locator.evaluate((element) => {
    const { left, top, width } = element.getBoundingClientRect();
    return element.contains(document.elementFromPoint(left + width / 2, top + 8));
  });
}

export async function expectAccessible(page: Page) {
  await counts(page.locator('.loading'), 0);
  if (!(await page.evaluate('"axe" in window'))) await page.evaluate(axe.source);
  const { violations } = await page.evaluate<axe.AxeResults>('axe.run({ resultTypes: ["violations"] })');
  const found = violations.flatMap(({ id, nodes }) =>
    nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`),
  );
  expect(found).toEqual([]);
}
