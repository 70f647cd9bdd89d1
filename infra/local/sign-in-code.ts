import { randomBytes } from 'node:crypto';
import type { APIGatewayProxyEvent, APIGatewayProxyResult } from 'aws-lambda';
import { SIGN_IN_PATH } from '../../functions/console/routes.ts';
import { Problem } from '../../shared/contract/problem.ts';
import type { GatewayRoute } from './gateway.ts';

const CODE_MINUTES = 15;

const REFUSED = new Problem('unauthorized', 'code: it is unknown, used or expired; sign in with the key.');

export interface SignInCodes {
  route: GatewayRoute;
  /** A code that the console can trade for `key`, once. */
  issue(key: string): string;
}

/** A browser's history keeps every link that it has opened, so a link holds a code and never the key. */
export function createSignInCodes(now: () => number = Date.now): SignInCodes {
  const unused = new Map<string, { key: string; expiresAt: number }>();

  async function buffered({ body, isBase64Encoded }: APIGatewayProxyEvent): Promise<APIGatewayProxyResult> {
    const code = Buffer.from(body ?? '', isBase64Encoded ? 'base64' : 'utf8').toString();
    const issued = unused.get(code);
    unused.delete(code);
    const [statusCode, type, answer] =
      issued && now() < issued.expiresAt
        ? [200, 'application/json', { key: issued.key }]
        : [REFUSED.status, 'application/problem+json', REFUSED];
    return { statusCode, headers: { 'Content-Type': type, 'Cache-Control': 'no-store' }, body: JSON.stringify(answer) };
  }

  return {
    route: { method: 'POST', path: SIGN_IN_PATH, integration: { name: 'sign-in', buffered } },
    issue(key) {
      const code = randomBytes(16).toString('hex');
      unused.set(code, { key, expiresAt: now() + CODE_MINUTES * 60_000 });
      return code;
    },
  };
}
