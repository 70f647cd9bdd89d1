import { limitsOf } from '../../../shared/contract/limits.ts';
import { roomOf } from '../../../shared/session/context-window.ts';
import type { FileRef, Started } from '../../../shared/session/entries.ts';
import { recallAtStart } from '../../../shared/session/receipt.ts';
import type { RunRequest, StoredRun } from '../../../shared/store/runs.ts';
import { presentFiles } from '../files/present.ts';
import type { SessionScope } from '../session/scope.ts';
import { readRun } from './stop-signal.ts';

/** After this long, no more of the prompt's documents are opened. */
const DOCUMENTS_MS = 60_000;
const STOP_POLL_MS = 1_000;

/** Decides how the model is shown each file. That is stored with the prompt, so later requests repeat it exactly. */
async function present(
  scope: SessionScope,
  run: StoredRun,
  { agent: agentId, files }: { agent: string; files: FileRef[] },
): Promise<Pick<Started, 'files' | 'warnings'>> {
  const { workspace, store, writer, services, time } = scope;
  const agent = await workspace.agents.get(agentId);
  if (agent?.endpoint) return { files };

  // Reading documents is slow, so the run is polled for a stop meanwhile. If one poll fails, the next makes up for it.
  const stopped = new AbortController();
  const look = async (): Promise<void> => {
    const latest = await readRun(scope, run.id).catch(() => ({ run }));
    if (!latest || latest.run.stop) stopped.abort();
  };
  const poll = setInterval(look, STOP_POLL_MS);
  const late = new AbortController();
  const lateTimer = setTimeout(() => late.abort(), Math.max(0, time.leftMs));
  const until = services.now() + DOCUMENTS_MS;
  try {
    const room = roomOf(writer.state, limitsOf(agent).contextTokens);
    const hasTime = (): boolean => services.now() < until;
    const given = { blobs: store.blobs, room, hasTime, outOfTime: late.signal, signal: stopped.signal };
    const shown = await presentFiles(given, files);
    return { files: shown.files, warnings: shown.warnings.length > 0 ? shown.warnings : undefined };
  } catch (error) {
    if (stopped.signal.aborted) return { files };
    throw error;
  } finally {
    clearInterval(poll);
    clearTimeout(lateTimer);
  }
}

/** Makes the session's item before its first entry, because erasing finds a log only by that item. */
export async function ensureSession(
  { store, writer }: SessionScope,
  run: StoredRun,
  known?: RunRequest,
): Promise<void> {
  if (writer.state.seq > 0) return;
  const { mode, agent, parent, nested } = known ?? (await run.request());
  const parentSession = nested ? run.parentSession : undefined;
  await store.sessions.ensure({ id: run.session, mode, agent, parent, attachment: run.attachment, parentSession });
}

/** Opens a claimed run in the log, and makes the session if this is its first. */
export async function startRun(scope: SessionScope, run: StoredRun, request: RunRequest): Promise<void> {
  const { writer } = scope;
  const { kind, mode, agent, prompt, files, seed, switchedOn } = request;
  await ensureSession(scope, run, request);
  // A run that is marked to stop never reaches a model, so it must not depend on files that may be unreadable.
  const shown = run.stop || !files ? { files } : await present(scope, run, { agent, files });
  await writer.append(run.id, (state) => ({
    type: 'started',
    prompt,
    ...shown,
    seed,
    recall: recallAtStart(state, { mode, switchedOn, seeded: seed?.length ?? 0 }),
    reset: kind === 'reset' || undefined,
  }));
}
