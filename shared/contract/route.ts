import type * as z from 'zod';
import type { Scope } from './access.ts';

export interface Route {
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  /** An API Gateway resource path. */
  path: string;
  /** The Lambda that serves it. `stream` has no 6 MB or 29 s limit. */
  via: 'api' | 'stream';
  /** No key, any key, the root key, or a key with one of these scopes. */
  access: 'public' | 'key' | 'root' | readonly Scope[];
  /** Opens it to the owner keys that have one of these scopes. Without this it is closed to all of them. */
  owners?: readonly Scope[];
  summary: string;
  /** What a schema cannot say, for the OpenAPI document. */
  description?: string;
  query?: z.ZodObject;
  body?: z.ZodType;
  /** Request headers that it honours. */
  headers?: readonly (keyof typeof HEADERS)[];
  /** The statuses of a success; the first is the usual one. */
  statuses: readonly number[];
  /** The schema of a JSON answer, or the media type of another. */
  answer?: z.ZodType | string;
  /** With `?link=true` it answers with a `Link` instead. */
  mayLink?: true;
  /** It answers some requests with server-sent events instead. */
  mayStream?: true;
  /** The protocol whose errors it answers with, instead of problems. */
  dialect?: 'openai' | 'mcp';
}

export const HEADERS = {
  'Idempotency-Key': "Makes a retry answer with the same run. Good for the thread's life.",
  'If-Match': 'Change it only if it still has this ETag.',
  'If-None-Match': '`*`: only create, never replace.',
  'Last-Event-ID': 'Resume after this event.',
  traceparent: 'A W3C trace that the run joins. An invalid value is ignored.',
  'X-Thread-Id': 'The thread to work in.',
} as const;
