import type { Json } from '../../support/providers/types.ts';
import { serviceError } from './table.ts';

/** Far below S3's thousand, so that erasing takes more than one page. */
const PAGE_KEYS = 3;

/** S3: one method for each command. */
export class Bucket {
  readonly objects = new Map<string, Uint8Array>();

  PutObject({ Key, Body }: Json) {
    this.objects.set(Key, Body);
    return {};
  }

  GetObject({ Key }: Json) {
    const bytes = this.objects.get(Key);
    if (!bytes) throw serviceError('NoSuchKey');
    return { Body: { transformToByteArray: async () => bytes } };
  }

  CopyObject({ Key, CopySource }: Json) {
    const Body = this.objects.get(CopySource.slice(CopySource.indexOf('/') + 1));
    if (!Body) throw serviceError('NoSuchKey');
    return this.PutObject({ Key, Body });
  }

  ListObjectsV2({ Prefix }: Json) {
    const keys = [...this.objects.keys()].filter((key) => key.startsWith(Prefix)).sort();
    return { Contents: keys.slice(0, PAGE_KEYS).map((Key) => ({ Key })) };
  }

  DeleteObjects({ Delete }: Json) {
    for (const { Key } of Delete.Objects) this.objects.delete(Key);
    return {};
  }
}
