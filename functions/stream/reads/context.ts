import { Problem } from '../../../shared/contract/problem.ts';
import type { ContextPart } from '../../../shared/contract/sessions.ts';
import type { Handlers } from '../../../shared/http/call.ts';
import { findRun, findThreadStore } from '../../../shared/runs/find.ts';
import { history, type Part } from '../../../shared/session/context.ts';
import type { Step } from '../../../shared/session/entries.ts';
import { fileInfo } from '../../../shared/session/files.ts';
import { fold } from '../../../shared/session/fold.ts';
import { receipt } from '../../../shared/session/receipt.ts';
import type { SessionState } from '../../../shared/session/state.ts';
import { withoutMedia } from '../../../shared/session/withhold.ts';
import type { SessionLog } from '../../../shared/store/log.ts';
import type { StoredRun } from '../../../shared/store/runs.ts';
import { endedEntry } from '../../../shared/views/run.ts';

/** The state that a run's first request was made from, and the step that answered it, if one did. */
async function atFirstStep(log: SessionLog, run: StoredRun): Promise<{ state: SessionState; step?: Step } | undefined> {
  if (run.afterSeq === undefined) return undefined;
  let state = await log.stateBefore(run.afterSeq + 1);
  for await (const entry of log.entries({ after: state.seq, pageSize: 10 })) {
    if (entry.run === run.id && (entry.type === 'step' || entry.type === 'ended')) return { state, step: entry.step };
    state = fold(state, entry);
  }
  return { state };
}

function viewPart(part: Part): ContextPart {
  if (part.type === 'file') return { type: 'file', ...fileInfo(part) };
  if (part.type === 'result') return part;
  const { options: _, ...shown } = part;
  return shown;
}

export const context: Handlers<'getRunContext'> = {
  /** Nothing is stored for this: the request was a pure function of the log, so it is made again. */
  async getRunContext({ workspace, params }) {
    const store = await findThreadStore(workspace, params.thread);
    const run = await findRun(store, params.run);
    const { state, step } = (await atFirstStep(store.log(run.session), run)) ?? {};
    if (state?.open?.run !== run.id || state.open.reset) {
      throw new Problem(
        'run_not_started',
        `run: it is ${run.status} and has sent no model anything; ask for a run that has started.`,
      );
    }
    const { messages } = history(withoutMedia(state, step?.mediaRefused), step?.frame ?? '');
    const ended = await endedEntry(store, run.session, run.endSeq);
    const json = {
      run: run.id,
      receipt: receipt({ id: run.session, mode: (await run.request()).mode }, state.open.recall, ended?.remembered),
      messages: messages.map(({ role, content }) => ({ role, content: content.map(viewPart) })),
    };
    return { json };
  },
};
