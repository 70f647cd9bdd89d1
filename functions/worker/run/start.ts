import { limitsOf } from '../../../shared/contract/limits.ts';
import { head } from '../../../shared/contract/text.ts';
import { roomOf, shownBytes } from '../../../shared/session/context-window.ts';
import type { FileRef, InputFile } from '../../../shared/session/entries.ts';
import { isMedia, isText } from '../../../shared/session/files.ts';
import { recallAtStart } from '../../../shared/session/receipt.ts';
import { mediaTokens } from '../../../shared/session/tokens.ts';
import type { RunRequest, StoredRun } from '../../../shared/store/runs.ts';
import type { SessionScope } from '../session/scope.ts';

/** What the images and PDFs of one prompt may take of the context. The rest are shown by name. */
const MEDIA_SHARE = 0.5;

/** How the model is shown each file is stored with the prompt, so that every later request repeats it exactly. */
async function present(
  { workspace, store, writer }: SessionScope,
  agentId: string,
  files: FileRef[],
): Promise<InputFile[]> {
  const agent = await workspace.agents.get(agentId);
  if (agent?.endpoint) return files;
  const room = roomOf(writer.state, limitsOf(agent).contextTokens);
  let mediaRoom = room * MEDIA_SHARE;
  const show = async (file: FileRef): Promise<InputFile> => {
    if (isText(file.mediaType)) {
      const whole = new TextDecoder().decode(await store.blobs.getFile(file));
      const text = head(whole, shownBytes(room, files.length));
      return { ...file, text, cut: text.length < whole.length || undefined };
    }
    if (!isMedia(file.mediaType) || mediaTokens(file) > mediaRoom) return file;
    mediaRoom -= mediaTokens(file);
    return { ...file, media: true };
  };
  return Promise.all(files.map(show));
}

/** Opens a claimed run in the log, and makes the session if this is its first. */
export async function startRun(scope: SessionScope, run: StoredRun, request: RunRequest): Promise<void> {
  const { store, writer } = scope;
  const { kind, mode, agent, parent, prompt, seed, switchedOn } = request;
  if (writer.state.seq === 0) {
    const parentSession = request.nested ? run.parentSession : undefined;
    await store.sessions.ensure({ id: run.session, mode, agent, parent, attachment: run.attachment, parentSession });
  }
  // A run that is marked to stop never reaches a model, so it must not depend on files that may be unreadable.
  const files = run.stop ? request.files : request.files && (await present(scope, agent, request.files));
  await writer.append(run.id, (state) => ({
    type: 'started',
    prompt,
    files,
    seed,
    recall: recallAtStart(state, { mode, switchedOn, seeded: seed?.length ?? 0 }),
    reset: kind === 'reset' || undefined,
  }));
}
