import type { Page, Route } from 'playwright-core';

function onWrites(page: Page, pattern: string, times: number, handle: (route: Route) => Promise<void>) {
  let left = times;
  return page.route(pattern, (route) =>
    route.request().method() !== 'GET' && left-- > 0 ? handle(route) : route.fallback(),
  );
}

/** The next writes to this path reach the service, and their answers are lost. */
export function loseAnswers(page: Page, pattern: string, times = 1) {
  return onWrites(page, pattern, times, async (route) => {
    await route.fetch();
    await route.abort();
  });
}

/** The next write to this path waits for the returned function. With a `code`, it is then refused with that problem. */
export async function holdWrite(page: Page, pattern: string) {
  const held = Promise.withResolvers<string | undefined>();
  await onWrites(page, pattern, 1, async (route) => {
    const code = await held.promise;
    if (!code) return route.fallback();
    await route.fulfill({
      status: 409,
      contentType: 'application/problem+json',
      json: { status: 409, code, detail: code },
    });
  });
  return (code?: string) => held.resolve(code);
}
