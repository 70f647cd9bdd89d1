import { randomBytes } from 'node:crypto';
import type { Interface } from 'node:readline';
import {
  hasEnded,
  type Run,
  type RunEvent,
  type RunOptions,
  type SubthreadClient,
  SubthreadError,
} from '../../shared/client/index.ts';
import { askOnTerminal, describeWaiting, hasTerminal } from './ask.ts';
import { CONNECTION_FLAGS, CONNECTION_USAGE } from './connect.ts';
import { EXIT, interruptible, isUnavailable } from './exit.ts';
import { createSaver } from './files.ts';
import { Progress } from './progress.ts';
import { describeEnd, oneLine, printable } from './text.ts';

export const RUN_FLAGS = {
  ...CONNECTION_FLAGS,
  thread: { type: 'string', short: 't' },
  owner: { type: 'string' },
  file: { type: 'string', multiple: true },
  'output-schema': { type: 'string' },
  secret: { type: 'string', multiple: true },
  out: { type: 'string' },
  quiet: { type: 'boolean', short: 'q', default: false },
} as const;

export const RUN_USAGE = `  -t, --thread <id> The conversation to continue (default: a new one, whose id is shown)
  --owner <id>      The end user whose thread it is
  --file <path>     Send a file of up to 100 MiB with the prompt; may be repeated.
                    Declare an encoding as in 'a.csv;charset=windows-1252'
  --output-schema <path>
                    Have the answer be JSON that fits the JSON Schema in this file
  --secret <name>   Send that environment variable as a secret; may be repeated.
                    Or <name>=env:<variable>, or <name>=file:<path>
  --out <folder>    Save the deliverables there, over files of the same name
  -q, --quiet       Show no progress
${CONNECTION_USAGE}`;

export interface ShowFlags {
  thread?: string;
  'output-schema'?: string;
  out?: string;
  quiet: boolean;
  json: boolean;
}

export type Start = (thread: string, options: RunOptions) => Promise<Run>;

/** Follows the run which `start` gives, prints its output and sets the exit code. False if the run is left waiting. */
export type Show = (start: Start, lines?: Interface) => Promise<boolean>;

/** Puts one question at a time, and holds progress back meanwhile, so that nothing scrolls what is being approved. */
function takeTurns(
  progress: Progress,
  lines: Interface | undefined,
): Required<Pick<RunOptions, 'onEvent' | 'onPending'>> & { shown(): Promise<unknown> } {
  let last: Promise<unknown> = Promise.resolve();
  function inTurn<Result>(work: () => Result | Promise<Result>): Promise<Result> {
    const done = last.then(work);
    last = done.catch(() => {});
    return done;
  }
  return {
    onEvent: (event: RunEvent) => void inTurn(() => progress.show(event)),
    onPending: (call, { signal }) =>
      inTurn(() => {
        if (signal.aborted) return undefined;
        progress.finish({ output: null });
        return askOnTerminal(call, signal, lines);
      }),
    shown: () => last,
  };
}

/** `fresh` is the thread to use if the flags name none. */
export async function createShow(
  client: SubthreadClient,
  flags: ShowFlags,
  fresh = `cli-${randomBytes(6).toString('hex')}`,
): Promise<Show> {
  const { thread = fresh, out, quiet, json } = flags;
  const save = out === undefined ? undefined : await createSaver(client, out);
  // An answer that must be JSON is printed once it has been checked.
  const live = !quiet && !json && flags['output-schema'] === undefined;
  let known = flags.thread !== undefined;

  return async (start, lines) => {
    const progress = new Progress(process);
    const { onEvent, onPending, shown } = takeTurns(progress, lines);
    let accepted: Run | undefined;
    function onStart(run: Run): void {
      if (!quiet && !json && !known) progress.note(`· new thread; continue it with --thread ${thread}`);
      [accepted, known] = [run, true];
    }
    const run = await interruptible((signal) =>
      start(thread, {
        signal,
        onStart,
        onEvent: live ? onEvent : undefined,
        onPending: hasTerminal() && !json ? onPending : undefined,
        until: 'blocked',
      }).finally(shown),
    ).catch((error) => {
      progress.finish({ output: null });
      if (!(accepted && error instanceof SubthreadError && isUnavailable(error))) throw error;
      const detail = `${error.detail} The run ${accepted.id} goes on; see it with "subthread timeline ${thread}".`;
      throw new SubthreadError(error.code, detail, error);
    });

    if (json) console.log(JSON.stringify(run));
    else progress.finish(run);
    if (!json) progress.warn(run.warnings);
    if (!json && run.rewound) {
      progress.note(`subthread: a rewind has undone the run ${run.id}, so the thread does not remember it.`);
    }
    if (!json && run.truncated?.includes('output')) {
      progress.note(`subthread: the output was cut short; "subthread timeline ${thread}" has all of it.`);
    }
    if (!hasEnded(run)) {
      if (!json) progress.note(describeWaiting(run));
      process.exitCode = EXIT.waiting;
      return false;
    }
    for await (const path of save?.(run) ?? []) if (live) progress.note(`· saved ${printable(path)}`);
    if (run.status === 'completed') return true;
    process.exitCode = EXIT.failed;
    if (!json) progress.note(`subthread: ${oneLine(describeEnd(run), 1000)}`);
    return true;
  };
}
