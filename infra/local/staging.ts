import type { Logger } from '@aws-lambda-powertools/logger';
import { DeleteObjectCommand, paginateListObjectsV2, type S3Client } from '@aws-sdk/client-s3';
import type { Deployment } from '../../shared/store/deployment.ts';
import { STAGING } from '../../shared/store/schema.ts';
import { type Loop, startLoop } from './loop.ts';

const HOUR_MS = 3_600_000;

/** Stands in for the bucket's lifecycle rule: it deletes staged uploads that are older than their limit. */
export async function expireStaged(client: S3Client, Bucket: string, now: number): Promise<void> {
  for await (const { Contents = [] } of paginateListObjectsV2({ client }, { Bucket, Prefix: STAGING.prefix })) {
    for (const { Key, LastModified } of Contents) {
      if (now - Number(LastModified) < STAGING.days * 24 * HOUR_MS) continue;
      await client.send(new DeleteObjectCommand({ Bucket, Key }));
    }
  }
}

export function startStagingExpiry(client: S3Client, bucket: string, log: Pick<Logger, 'error'>): Loop {
  return startLoop({
    pass: () => expireStaged(client, bucket, Date.now()),
    restMs: HOUR_MS,
    onError: (error) => log.error('Staged uploads could not be expired', { error }),
  });
}

/** A thread's upload items are erased before its staged objects, so an object that still has its item will be swept. */
export async function isOrphan(deployment: Deployment, objectKey: string): Promise<boolean> {
  const [workspace = '', inner = '', id = ''] = objectKey.slice(STAGING.prefix.length).split('/');
  const { uploads } = deployment.workspace(workspace).thread({ inner, id: '' });
  return (await uploads.get(id)) === undefined;
}
