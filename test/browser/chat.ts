import type { Page } from 'playwright-core';
import { afterAll } from 'vitest';
import { startProvider } from '../support/providers/index.ts';
import { startConsole } from './console.ts';

export const PHONE = { viewport: { width: 375, height: 740 }, hasTouch: true, isMobile: true };

/** The console, with a stand-in provider behind every agent that names no model. */
export async function startChat() {
  const provider = await startProvider('anthropic');
  afterAll(() => provider.close());
  return { provider, ...(await startConsole({ env: { ...provider.env, SUBTHREAD_MODEL: provider.model } })) };
}

/** Says `first`, and `rest` once `until` has resolved. */
export async function* halting(first: string, until: Promise<unknown>, rest = '') {
  yield first;
  await until;
  yield rest;
}

export function chatOf(page: Page) {
  return page.locator('.conversation .scroller');
}

export function boxOf(page: Page) {
  return page.getByRole('textbox', { name: 'Message' });
}

export function attach(page: Page, ...files: [name: string, mimeType: string, content: string | Buffer][]) {
  const payloads = files.map(([name, mimeType, content]) => ({ name, mimeType, buffer: Buffer.from(content) }));
  return page.locator('[type=file]').setInputFiles(payloads);
}
