import { readFile } from 'node:fs/promises';
import { extname, join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import type { APIGatewayProxyEvent } from 'aws-lambda';
import { Problem } from '../../shared/contract/problem.ts';
import { PAGE, STORED_SUFFIX } from './routes.ts';

export interface Served {
  statusCode: number;
  headers: Record<string, string>;
  body: Buffer;
}

const ASSET_TYPES: Record<string, string> = {
  '.js': 'text/javascript; charset=utf-8',
  '.css': 'text/css; charset=utf-8',
  '.svg': 'image/svg+xml',
  '.woff2': 'font/woff2',
};

/** Uploads go to the bucket, and pictures come from it by signed links. `data:` is for an icon in the styles. */
function policy(bucketOrigin?: string): string {
  const origins = bucketOrigin ? `'self' ${bucketOrigin}` : "'self'";
  return [
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "font-src 'self'",
    `img-src ${origins} data:`,
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    `connect-src ${origins}`,
  ].join('; ');
}

const GUARDS = {
  'Content-Security-Policy': policy(),
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Referrer-Policy': 'no-referrer',
  'X-Content-Type-Options': 'nosniff',
};

const NO_ASSET = new Problem('route_not_found', 'file: this release of the console has no such file; reload the page.');

function acceptsGzip({ headers }: APIGatewayProxyEvent): boolean {
  const accepted = Object.entries(headers ?? {}).find(([name]) => name.toLowerCase() === 'accept-encoding')?.[1];
  return /\bgzip\b(?!\s*;\s*q=0(\.0*)?\s*(,|$))/i.test(accepted ?? '');
}

function found(event: APIGatewayProxyEvent, gzipped: Buffer, headers: Record<string, string>): Served {
  const gzip = acceptsGzip(event);
  return {
    statusCode: 200,
    headers: { ...GUARDS, ...headers, Vary: 'Accept-Encoding', ...(gzip && { 'Content-Encoding': 'gzip' }) },
    body: gzip ? gzipped : gunzipSync(gzipped),
  };
}

/**
 * The page's links are relative, which holds under any prefix that ends in a slash. For `/prod` they are made
 * absolute. A redirect would loop behind anything that drops the slash again.
 */
async function page(folder: string, event: APIGatewayProxyEvent, bucketOrigin?: string): Promise<Served> {
  const { path } = event.requestContext;
  const prefix = path.endsWith('/') ? '.' : path.replace(/[^\w/.~%-]/gu, encodeURIComponent);
  const html = gunzipSync(await readFile(join(folder, PAGE + STORED_SUFFIX))).toString();
  const linked = html.replaceAll('"./assets/', `"${prefix}/assets/`);
  return found(event, gzipSync(linked), {
    'Content-Type': 'text/html; charset=utf-8',
    'Cache-Control': 'no-cache',
    'Content-Security-Policy': policy(bucketOrigin),
  });
}

async function asset(folder: string, event: APIGatewayProxyEvent, name: string): Promise<Served> {
  const type = /^[\w-][\w.-]{0,127}$/.test(name) && ASSET_TYPES[extname(name)];
  const stored =
    type &&
    (await readFile(join(folder, name + STORED_SUFFIX)).catch((error: NodeJS.ErrnoException) => {
      if (error.code !== 'ENOENT') throw error;
    }));
  // An asset's name holds the hash of its bytes.
  if (stored) return found(event, stored, { 'Content-Type': type, 'Cache-Control': 'max-age=31536000, immutable' });
  return {
    statusCode: NO_ASSET.status,
    headers: { ...GUARDS, 'Content-Type': 'application/problem+json', 'Cache-Control': 'no-store' },
    body: Buffer.from(JSON.stringify(NO_ASSET)),
  };
}

export function serve(folder: string, event: APIGatewayProxyEvent, bucketOrigin?: string): Promise<Served> {
  const name = event.pathParameters?.file;
  return name === undefined ? page(folder, event, bucketOrigin) : asset(folder, event, name);
}
