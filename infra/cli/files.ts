import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { basename, join, parse } from 'node:path';
import { buffer } from 'node:stream/consumers';
import mime from 'mime';
import type { FileBytes, Run, SubthreadClient } from '../../shared/client/index.ts';
import { LIMITS } from '../../shared/contract/limits.ts';
import { decode, encodingOf } from '../../shared/runtime/encoding.ts';
import { StartError } from '../local/start-error.ts';

/** `-` is standard input. */
async function readBytes(path: string): Promise<Buffer> {
  try {
    return await (path === '-' ? buffer(process.stdin) : readFile(path));
  } catch (error) {
    throw new StartError(`${path} cannot be read (${(error as Error).message}).`);
  }
}

export async function readText(path: string): Promise<string> {
  const bytes = await readBytes(path);
  const encoding = encodingOf(bytes);
  const text = decode(bytes, encoding);
  if (text !== undefined) return text;
  throw new StartError(
    `${path === '-' ? 'Standard input' : path} is not ${encoding.toUpperCase()} text; save it as UTF-8.`,
  );
}

/** A path may end in its charset, as in `prices.csv;charset=windows-1252`. The client uploads what is large. */
export async function readFiles(given: string[] = []): Promise<FileBytes[]> {
  const files: FileBytes[] = [];
  for (const argument of given) {
    const [path = '', charset = ''] = argument.split(/(;charset=[\w-]+)$/i);
    const data = await readBytes(path);
    if (data.length > LIMITS.uploadBytes) throw new StartError(`${path} is too large; a file may have 100 MiB.`);
    files.push({ name: basename(path), mediaType: (mime.getType(path) ?? 'application/octet-stream') + charset, data });
  }
  return files;
}

/**
 * A function that saves the deliverables of a run and of the runs under it, the newest last, and yields each path.
 * The folder is made now, so that one which cannot be used costs no model call.
 */
export async function createSaver(
  client: SubthreadClient,
  folder: string,
): Promise<(run: Run) => AsyncGenerator<string>> {
  await mkdir(folder, { recursive: true }).catch((error) => {
    throw new StartError(`--out: ${folder} cannot be used (${error.message}).`);
  });
  const sessionsByName = new Map<string, string[]>();

  /** Two sessions' files of one name are two files, not two versions. */
  function pathOf(name: string, session: string): string {
    const sessions = [...new Set(sessionsByName.get(name)).add(session)];
    sessionsByName.set(name, sessions);
    const place = sessions.indexOf(session) + 1;
    const { name: stem, ext } = parse(name);
    return join(folder, `${stem}${place > 1 ? `-${place}` : ''}${ext}`);
  }

  return async function* save(run: Run): AsyncGenerator<string> {
    if (run.treeUsage) {
      for await (const child of client.runs.list(run.thread, { parentRun: run.id })) yield* save(child);
    }
    for (const { name, version } of run.deliverables) {
      // After a rewind, the number alone names a later run's version, or none.
      const which = { version, run: run.rewound && run.id };
      const blob = await client.sessions.download(run.thread, run.session.id, name, which);
      const path = pathOf(name, run.session.id);
      await writeFile(path, blob.stream()).catch((error) => {
        throw new StartError(`${path} cannot be written (${error.message}).`);
      });
      yield path;
    }
  };
}
