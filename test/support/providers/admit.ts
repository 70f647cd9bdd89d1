import type { IncomingMessage } from 'node:http';
import { ZodError } from 'zod';
import { type Block, toBlocks, totalTokens } from './blocks.ts';
import type { Conversation } from './conversation.ts';
import type { Dialect, ErrorFacts, HttpError } from './dialect.ts';
import { firstBrokenRule } from './rules.ts';
import { checkSignatures, type Signatures } from './signatures.ts';

export type Admission = { body: unknown } & (
  | { outcome: 'refused'; reason: string; error: HttpError }
  | { outcome: 'accepted'; conversation: Conversation; blocks: Block[]; sign: Signatures['sign']; facts: ErrorFacts }
);

export type Policy = { dialect: Dialect; contextWindow: number; media: boolean };

export function admit({ dialect, contextWindow, media }: Policy, incoming: IncomingMessage, raw: string): Admission {
  const { method, url = '', headers } = incoming;
  const { body, wellFormed } = readJson(raw);
  const refuse = (rule: string, message: string, error = dialect.invalid(message)): Admission => ({
    outcome: 'refused',
    reason: `${rule}: ${message}`,
    error,
    body,
  });

  if (method !== 'POST' || !dialect.route.test(url)) {
    return refuse('route', `${method} ${url}`, { ...dialect.invalid('Not found'), status: 404 });
  }
  if (!dialect.authorized(headers)) {
    return refuse(
      'auth',
      'missing or wrong credentials',
      dialect.fault('auth', { model: '', tokens: 0, contextWindow }),
    );
  }

  let conversation: Conversation;
  try {
    conversation = dialect.parse(body, url);
  } catch (error) {
    if (!(error instanceof ZodError)) throw error;
    return refuse('malformed', error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`).join('; '));
  }

  const blocks = toBlocks(conversation);
  const { stale, sign } = checkSignatures(conversation.model, blocks);
  const broken = firstBrokenRule({ dialect, conversation, stale, media, wellFormed });
  if (broken) return refuse(broken.rule, broken.message, dialect.invalid(broken.message, broken.rule));

  const facts = { model: conversation.model, tokens: totalTokens(blocks), contextWindow };
  if (facts.tokens > contextWindow) {
    return refuse('context', `${facts.tokens} tokens exceed ${contextWindow}`, dialect.fault('context', facts));
  }
  return { outcome: 'accepted', body, conversation, blocks, sign, facts };
}

/** A body that is not JSON stays a string, which no provider's schema takes. */
function readJson(raw: string): { body: unknown; wellFormed: boolean } {
  let wellFormed = true;
  const watch = (key: string, value: unknown) => {
    wellFormed &&= key.isWellFormed() && (typeof value !== 'string' || value.isWellFormed());
    return value;
  };
  try {
    // UTF-8 can carry a lone surrogate only as an escape, so most bodies skip the slow reviver.
    const body = JSON.parse(raw, /\\ud[89a-f]/i.test(raw) ? watch : undefined);
    return { body, wellFormed };
  } catch {
    return { body: raw, wellFormed };
  }
}
