import { setTimeout as sleep } from 'node:timers/promises';

const ACTIONS = {
  echo: (event) => event,
  text: () => 'Order "7" has shipped.',
  nothing: () => undefined,
  throw: ({ secrets }) => Promise.reject(new RangeError(`No such order for ${secrets?.token}.`)),
  exit: () => process.exit(3),
  hang: () => sleep(60_000),
  huge: () => 'x'.repeat(7 * 1024 * 1024),
  // A secret is hidden in a result, so the test learns of it backwards.
  reverse: ({ secrets }) => [...JSON.stringify(secrets)].reverse().join(''),
};

export const handler = async (event) => ACTIONS[event.input.action](event);
