import { type UseQueryResult, useQuery } from '@tanstack/react-query';
import type { Link, SubthreadClient } from '../../../../shared/client/index.ts';
import { LIMITS } from '../../../../shared/contract/limits.ts';
import { useAccess } from '../app/access.ts';
import { useThreadRuns } from './thread-runs.ts';

export const IMAGE = /^image\/(png|jpeg|gif|webp|avif|svg\+xml)\b/i;
const NEVER_TEXT = /^(audio|video|font)\/|^image\/(?!svg)|^application\/(pdf|zip)\b/i;

/** A file that was sent with a run, or one version of a session's deliverable. */
export type StoredFile = { name: string; mediaType: string; size: number } & (
  | { run: string; session?: undefined; version?: undefined }
  | { run?: undefined; session: string; version: number }
);

export function linkOf(client: SubthreadClient, thread: string, file: StoredFile): Promise<Link> {
  if (file.session === undefined) return client.files.link(thread, file.run, file.name);
  return client.sessions.link(thread, file.session, file.name, { version: file.version });
}

function keyOf(thread: string, { run, session, name, version }: StoredFile): unknown[] {
  return ['thread', thread, 'file', run ?? session, name, version];
}

/** An address for an `<img>`, which runs no script. It is asked for again before it expires. */
export function useImageLink(file: StoredFile): UseQueryResult<Link> {
  const { client } = useAccess();
  const { thread } = useThreadRuns();
  return useQuery({
    queryKey: [...keyOf(thread, file), 'link'],
    queryFn: () => linkOf(client, thread, file),
    staleTime: (LIMITS.signedSeconds / 2) * 1000,
    refetchOnWindowFocus: false,
  });
}

export function mayBeText({ mediaType, size }: StoredFile): boolean {
  return !NEVER_TEXT.test(mediaType) && size <= LIMITS.replyBytes;
}

/** The bytes decide and not the media type: scripts and settings come under many types, or under none. */
async function textOf(blob: Blob): Promise<string | null> {
  const text = await blob.text();
  const isBinary = text.includes('\0') || (text.includes('\ufffd') && !blob.type.startsWith('text/'));
  return isBinary ? null : text;
}

/** A file's text, or null if it is not text. */
export function useText(file: StoredFile): UseQueryResult<string | null> {
  const { client } = useAccess();
  const { thread } = useThreadRuns();
  return useQuery({
    queryKey: [...keyOf(thread, file), 'text'],
    async queryFn({ signal }) {
      if (!mayBeText(file)) return null;
      const { name, version } = file;
      return textOf(
        file.session === undefined
          ? await client.files.download(thread, file.run, name, { signal })
          : await client.sessions.download(thread, file.session, name, { version, signal }),
      );
    },
    staleTime: Number.POSITIVE_INFINITY,
  });
}
