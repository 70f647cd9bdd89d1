import type { ChildDeliverable, DeliverableRef, FileRef } from './entries.ts';
import type { DeliverableHistory, SessionState } from './state.ts';

export function isText(mediaType: string): boolean {
  return /^text\/|[/+](json|xml|yaml|x-yaml|x-ndjson|javascript|toml|sql)\s*(;|$)/i.test(mediaType);
}

/** The kinds of file that are offered to a model as they are. */
export function isMedia(mediaType: string): boolean {
  return /^(image\/(png|jpeg|gif|webp)|application\/pdf)\s*(;|$)/i.test(mediaType);
}

/** A file without the name of its stored bytes. */
export function fileInfo({ name, mediaType, size }: Omit<FileRef, 'blob'>): Omit<FileRef, 'blob'> {
  return { name, mediaType, size };
}

export function describeFile(file: FileRef & { version?: number }): string {
  const version = file.version ? `version ${file.version}, ` : '';
  return `${JSON.stringify(file.name)} (${version}${file.mediaType}, ${file.size} bytes)`;
}

export function historyOf(state: SessionState, name: string): DeliverableHistory | undefined {
  return state.deliverables.find(({ latest }) => latest.name === name);
}

/** Deliverables written since the last reset, least recently written first. The agent knows of no others. */
export function rememberedDeliverables(state: SessionState): DeliverableRef[] {
  return state.deliverables.filter(({ seqs }) => (seqs.at(-1) ?? 0) > state.resetSeq).map(({ latest }) => latest);
}

/** What the agent means by a name: the deliverable or the file from a prompt, whichever came later. */
export function fileNamed(state: SessionState, name: string): FileRef | undefined {
  const history = historyOf(state, name);
  const input = state.inputs.find((file) => file.name === name);
  return (history?.seqs.at(-1) ?? 0) > (input?.seq ?? state.resetSeq) ? history?.latest : input;
}

/** Gives each file the next version of its name. */
export function withVersions(state: SessionState, files: FileRef[]): DeliverableRef[] {
  return files.map((file, index) => {
    const sameBefore = files.slice(0, index).filter(({ name }) => name === file.name).length;
    return { ...file, version: (historyOf(state, file.name)?.seqs.length ?? 0) + sameBefore + 1 };
  });
}

/** The last of each name. */
export function latestOfEach(deliverables: DeliverableRef[]): DeliverableRef[] {
  return [...new Map(deliverables.map((file) => [file.name, file])).values()];
}

/** The highest version of each name in each session. A parent may take its children's results in any order. */
export function latestInEachSession(deliverables: ChildDeliverable[]): ChildDeliverable[] {
  const versions = Map.groupBy(deliverables, ({ session, name }) => `${session}/${name}`);
  return [...versions.values()].map((files) => files.reduce((one, next) => (next.version > one.version ? next : one)));
}

/** A line that names the newest `most` deliverables, or nothing if there are none. */
export function listing(state: SessionState, most: number): string | undefined {
  const all = rememberedDeliverables(state);
  if (all.length === 0) return undefined;
  const more = all.length > most ? `, and ${all.length - most} older ones` : '';
  return `Deliverables of this session: ${all.slice(-most).map(describeFile).join(', ')}${more}.`;
}
