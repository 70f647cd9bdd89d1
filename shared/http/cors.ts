/** What the gateway, deployed or local, answers to the preflight of an allowed origin. */
export const PREFLIGHT = {
  // To a browser, "*" stands for every header but this one.
  allowHeaders: ['Authorization', '*'],
  maxAgeSeconds: 7_200,
};

/** What the bucket, deployed or local, lets a page of an allowed origin do with a signed request. */
export const BUCKET_CORS = { methods: ['GET', 'PUT'], allowHeaders: ['*'] } as const;

/** The headers of an answer that a page of an allowed origin may read. */
export const EXPOSED_HEADERS = [
  'Content-Disposition',
  'ETag',
  'Idempotent-Replayed',
  'Location',
  'Retry-After',
  'X-Run-Id',
  'X-Should-Retry',
  'X-Thread-Id',
];
