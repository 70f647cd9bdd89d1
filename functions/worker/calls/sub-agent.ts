import * as z from 'zod';
import { FileName, OpaqueId } from '../../../shared/contract/common.ts';
import { LIMITS } from '../../../shared/contract/limits.ts';
import { Prompt } from '../../../shared/contract/runs.ts';
import { SUB_AGENT_NOTE } from '../../../shared/contract/sub-agent-note.ts';
import { findInThread } from '../../../shared/runs/find.ts';
import type { ToolSpec } from '../../../shared/session/context.ts';
import type { FileRef } from '../../../shared/session/entries.ts';
import { fileInfo } from '../../../shared/session/files.ts';
import type { StoredAttachment } from '../../../shared/store/records.ts';
import type { ActionScope } from '../run/scope.ts';
import { shownSchema } from '../tools/built-in/define.ts';
import { ownFile } from '../tools/built-in/files.ts';
import { sessionReader } from './tool-context.ts';

export const SubAgentInput = z.object({
  prompt: Prompt,
  files: z
    .array(z.object({ name: FileName, session: OpaqueId.optional(), version: z.int().min(1).optional() }))
    .max(LIMITS.files)
    .optional()
    .meta({ description: "Files to send: yours by name, or a sub-agent's deliverable by name and session." }),
});
export type SubAgentInput = z.infer<typeof SubAgentInput>;

const INPUT_SCHEMA = shownSchema(SubAgentInput);

export function subAgentSpec({ id, name, description, sessionMode }: StoredAttachment): ToolSpec {
  return {
    name: id,
    description: `Sub-agent "${name}": ${description}\n${SUB_AGENT_NOTE[sessionMode]}`,
    inputSchema: INPUT_SCHEMA,
  };
}

/** Throws a `Problem` for a file that does not exist. */
export async function findFiles(scope: ActionScope, { files = [] }: SubAgentInput): Promise<FileRef[] | undefined> {
  const found = await Promise.all(
    files.map(({ session, name, version }, index) =>
      session
        ? findInThread(scope.store, { session, name, version }, `files[${index}]`)
        : ownFile(sessionReader(scope), { name, version }),
    ),
  );
  return found.length > 0 ? found.map((file) => ({ ...fileInfo(file), blob: file.blob })) : undefined;
}
