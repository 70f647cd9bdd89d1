import { type UseQueryResult, useQuery } from '@tanstack/react-query';
import type { DownloadOptions, Link, SubthreadClient } from '../../../../shared/client/index.ts';
import { LIMITS } from '../../../../shared/contract/limits.ts';
import { useAccess } from '../app/access.ts';
import { useThreadRuns } from './thread-runs.ts';

export const IMAGE = /^image\/(png|jpeg|gif|webp|avif|svg\+xml)\b/i;
const NEVER_TEXT = /^(audio|video|font)\/|^image\/(?!svg)|^application\/(pdf|zip)\b/i;

/** A file that was sent with `run`, or one version of a session's deliverable, which `run` wrote. */
export type StoredFile = { name: string; mediaType: string; size: number; run: string } & (
  | { session?: undefined; version?: undefined; rewound?: undefined }
  | { session: string; version: number; rewound?: true }
);

/** After a rewind, a version's number is used again. Only its run then leads to the version that was undone. */
function versionOf({ version, rewound, run }: StoredFile): DownloadOptions {
  return { version, run: rewound && run };
}

export function linkOf(client: SubthreadClient, thread: string, file: StoredFile): Promise<Link> {
  if (file.session === undefined) return client.files.link(thread, file.run, file.name);
  return client.sessions.link(thread, file.session, file.name, versionOf(file));
}

function keyOf(thread: string, { run, name, version, rewound }: StoredFile): unknown[] {
  return ['thread', thread, 'file', run, name, version, rewound];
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
    gcTime: 0,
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
      const { name } = file;
      return textOf(
        file.session === undefined
          ? await client.files.download(thread, file.run, name, { signal })
          : await client.sessions.download(thread, file.session, name, { ...versionOf(file), signal }),
      );
    },
    staleTime: Number.POSITIVE_INFINITY,
    // A rewind may replace a later version than the one that `run` wrote.
    gcTime: 0,
  });
}
