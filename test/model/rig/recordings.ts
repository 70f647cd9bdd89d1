import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { ServerName } from './servers.ts';
import type { Reply } from './tap.ts';
import type { WireName } from './wires.ts';

const FOLDER = join(import.meta.dirname, '../recordings');

export interface Recording {
  /** The server's version, as it gave it. */
  version: string;
  /** Each scene's replies, byte for byte and in order. */
  scenes: Record<string, Reply[]>;
}

const pathOf = (server: ServerName, wire: WireName) => join(FOLDER, `${server}-${wire}.json`);

export async function readRecording(server: ServerName, wire: WireName): Promise<Recording> {
  return JSON.parse(await readFile(pathOf(server, wire), 'utf8'));
}

export async function writeRecording(server: ServerName, wire: WireName, recording: Recording): Promise<void> {
  await mkdir(FOLDER, { recursive: true });
  await writeFile(pathOf(server, wire), `${JSON.stringify(recording, null, 2)}\n`);
}
