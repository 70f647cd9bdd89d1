import type { Run, RunFile, SubthreadClient } from '../../../../shared/client/index.ts';
import { LIMITS } from '../../../../shared/contract/limits.ts';
import { FieldError } from '../forms/errors.ts';
import type { Words } from '../words/index.ts';
import { type UploadOptions, uploadLarge } from './upload.ts';

export type Recipient = { agent: string } | { parent: string; attachment: string };

/** The run that a message repeats or corrects. */
export interface Original extends Pick<Run, 'id' | 'prompt' | 'metadata'> {
  to: Recipient;
  /** Those of its files that are sent again. */
  files: RunFile[];
  /** It and all after it are undone first. */
  undo: boolean;
}

export interface Message {
  prompt: string;
  files: File[];
  /** New with every edit, so sending the same message again after a lost answer makes no second run. */
  key: string;
  original: Original | null;
}

export const NO_MESSAGE: Message = { prompt: '', files: [], key: '', original: null };

/** The metadata of a message that the console has sent. */
const FROM_CONSOLE = { sentFrom: 'console' };

/** Any other message may have had `secrets` or an `outputSchema`, and the API gives back neither. */
export function isFromConsole({ metadata }: Pick<Run, 'metadata'>): boolean {
  return metadata.sentFrom === FROM_CONSOLE.sentFrom;
}

export function messageOf(run: Run, { key, undo }: { key: string; undo: boolean }): Message {
  const { id, agent, parent, attachment, prompt, files, metadata } = run;
  const to = parent && attachment ? { parent, attachment } : { agent };
  return { prompt, files: [], key, original: { id, prompt, to, files, metadata, undo } };
}

/** Refuses what the service would refuse only after the uploads. */
export async function check(t: Words, { prompt, files, original }: Message): Promise<void> {
  const large = files.find(({ size }) => size > LIMITS.uploadBytes);
  if (large) throw new FieldError('files', t.chat.tooLarge(large.name, t.format.size(LIMITS.uploadBytes)));
  if (files.length + (original?.files.length ?? 0) > LIMITS.files) {
    throw new FieldError('files', t.chat.tooMany(LIMITS.files));
  }
  if (!prompt.trim()) throw new FieldError('prompt', t.chat.needsText);
  for (const file of files) {
    await file
      .slice(0, 1)
      .arrayBuffer()
      .catch(() => Promise.reject(new FieldError('files', t.chat.unreadable(file.name))));
  }
}

/**
 * Sends a message, and may be repeated. The files go first: the original is undone only when nothing is left to do but
 * one request.
 */
export async function deliver(
  client: SubthreadClient,
  { thread, to, prompt, files, original }: Message & { thread: string; to: Recipient },
  options: UploadOptions & { onUploaded(): void },
): Promise<Run> {
  const { idempotencyKey, signal } = options;
  const kept: File[] = [];
  for (const { name, mediaType } of original?.files ?? []) {
    const bytes = await client.files.download(thread, (original as Original).id, name, { signal });
    kept.push(new File([bytes], name, { type: mediaType }));
  }
  const uploaded = await uploadLarge(client, thread, [...kept, ...files], options);
  options.onUploaded();
  if (original?.undo) {
    await client.threads.rewind(thread, { before: original.id }, { idempotencyKey: `undo ${original.id}` });
  }
  // A program's own metadata is sent again unchanged.
  const metadata = original && Object.keys(original.metadata).length > 0 ? original.metadata : FROM_CONSOLE;
  return client.runs.start({ ...to, thread, prompt, files: uploaded, metadata, stream: true }, { idempotencyKey });
}
