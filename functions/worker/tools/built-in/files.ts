import { isUtf8 } from 'node:buffer';
import { Problem } from '../../../../shared/contract/problem.ts';
import { findDeliverable } from '../../../../shared/runs/find.ts';
import type { FileRef } from '../../../../shared/session/entries.ts';
import { describeFile, fileNamed, historyOf, isText, listing } from '../../../../shared/session/files.ts';
import { ToolError } from '../tool.ts';
import type { SessionReader } from './define.ts';

const MOST_LISTED = 100;

export function listDeliverables({ state }: SessionReader): string {
  return listing(state, MOST_LISTED) ?? 'This session has no deliverables.';
}

/** A file of the agent's own session: one that it wrote or was sent since the last reset. */
export async function ownFile(
  session: SessionReader,
  { name, version }: { name: string; version?: number },
): Promise<FileRef> {
  const { state } = session;
  const forgotten = version !== undefined && (historyOf(state, name)?.seqs[version - 1] ?? state.seq) <= state.resetSeq;
  const latest = forgotten ? undefined : fileNamed(state, name);
  if (!latest) {
    throw new Problem(
      'deliverable_not_found',
      `There is no such file as ${JSON.stringify(name)}. ${listDeliverables(session)}`,
    );
  }
  return version === undefined ? latest : findDeliverable(session, { name, version });
}

export async function readText({ readFile }: SessionReader, file: FileRef): Promise<string> {
  const bytes = await readFile(file);
  // Text comes under more media types than any list holds, such as application/x-sh.
  if (!isText(file.mediaType) && !isUtf8(bytes)) throw new ToolError(`${describeFile(file)} is not text.`);
  return new TextDecoder().decode(bytes);
}
