import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { finished, pipeline } from 'node:stream/promises';
import {
  DeleteObjectCommand,
  GetObjectCommand,
  PutObjectCommand,
  type S3Client,
  S3ServiceException,
} from '@aws-sdk/client-s3';
import { BUCKET_CORS } from '../../shared/http/cors.ts';
import type { Settings } from '../../shared/runtime/settings.ts';
import { type SigningKey, whyRefused } from './signature.ts';

/** Where, under the base URL, the gateway takes the requests that go straight to S3 on AWS. */
export const BUCKET_PATH = '/bucket';

export type SignedRequestHandler = (request: IncomingMessage, response: ServerResponse) => Promise<void>;

export interface SignedRequestOptions {
  s3: S3Client;
  settings: Pick<Settings, 'bucket' | 'browserOrigins'>;
  key: SigningKey;
  /** Whether the thread that a staged object was meant for has been erased. */
  isOrphan(objectKey: string): Promise<boolean>;
}

/** Reads the request to its end first: a client that is still sending would see a reset, not the answer. */
async function refuse(response: ServerResponse, status: number, code: string, message: string): Promise<void> {
  await finished(response.req.resume());
  response.writeHead(status, { 'Content-Type': 'application/xml' });
  response.end(`<Error><Code>${code}</Code><Message>${message}</Message></Error>`);
}

/**
 * Stands in for S3's own address. The emulator behind it checks no signature and is open to no browser, so this
 * checks each signature, and answers browsers as the deployed bucket's CORS rule does.
 */
export function createSignedRequestHandler({
  s3,
  settings,
  key,
  isOrphan,
}: SignedRequestOptions): SignedRequestHandler {
  const { bucket: Bucket, browserOrigins } = settings;

  async function upload(request: IncomingMessage, response: ServerResponse, Key: string): Promise<void> {
    await s3.send(new PutObjectCommand({ Bucket, Key, Body: await buffer(request) }));
    // On AWS the janitor's last sweep comes after every upload URL has expired. Here it comes within seconds.
    if (await isOrphan(Key)) await s3.send(new DeleteObjectCommand({ Bucket, Key }));
    response.end();
  }

  async function download(url: URL, response: ServerResponse, Key: string): Promise<void> {
    const object = await s3.send(new GetObjectCommand({ Bucket, Key, Range: response.req.headers.range }));
    response.writeHead(object.ContentRange ? 206 : 200, {
      'Content-Type': url.searchParams.get('response-content-type') ?? '',
      'Content-Disposition': url.searchParams.get('response-content-disposition') ?? '',
      'Content-Length': object.ContentLength,
      ...(object.ContentRange && { 'Content-Range': object.ContentRange }),
      // Unlike S3, this shares the console's origin.
      'Content-Security-Policy': "sandbox; default-src 'none'",
      'X-Content-Type-Options': 'nosniff',
    });
    await pipeline(object.Body as Readable, response);
  }

  return async (request, response) => {
    const { origin } = request.headers;
    const allowed = origin && browserOrigins.find((one) => one === origin || one === '*');
    response.setHeader('Vary', 'Origin');
    if (allowed) response.setHeader('Access-Control-Allow-Origin', allowed);
    if (request.method === 'OPTIONS') {
      if (!allowed) return refuse(response, 403, 'AccessForbidden', 'This origin is not among the browser origins.');
      response.writeHead(200, {
        'Access-Control-Allow-Methods': BUCKET_CORS.methods.join(', '),
        'Access-Control-Allow-Headers': BUCKET_CORS.allowHeaders.join(', '),
      });
      return void response.end();
    }

    const url = new URL(request.url ?? '', 'http://gateway');
    const why = await whyRefused(request, url, key);
    if (why) return refuse(response, 403, 'AccessDenied', why);
    const root = `${BUCKET_PATH}/${Bucket}/`;
    const Key = decodeURIComponent(url.pathname.slice(url.pathname.indexOf(root) + root.length));
    try {
      await (request.method === 'PUT' ? upload(request, response, Key) : download(url, response, Key));
    } catch (error) {
      if (!(error instanceof S3ServiceException) || error.$fault === 'server') throw error;
      await refuse(response, error.$metadata.httpStatusCode ?? 400, error.name, 'The bucket cannot serve this.');
    }
  };
}
