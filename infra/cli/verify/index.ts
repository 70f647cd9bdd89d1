import { randomBytes } from 'node:crypto';
import { SubthreadError } from '../../../shared/client/index.ts';
import { StartError } from '../../local/start-error.ts';
import { CONNECTION_FLAGS, CONNECTION_USAGE, connect } from '../connect.ts';
import { EXIT, interruptible } from '../exit.ts';
import { readFlags } from '../flags.ts';
import { count, oneLine } from '../text.ts';
import { type Check, CheckFailed, type Fixture } from './check.ts';
import { FILE_CHECKS } from './files.ts';
import { HISTORY_CHECKS } from './history.ts';
import { MODEL_CHECKS } from './models.ts';
import { OPERATION_CHECKS } from './operations.ts';
import { SESSION_CHECKS } from './sessions.ts';
import { cleanUp, namesFor, SET_UP_CHECKS } from './set-up.ts';

export const usage = `Usage: subthread verify --url URL [options]

Checks a running service with two throwaway agents and 25 short model calls, then deletes what it made.
The key needs the scopes run, configure and admin.

  --model <model>   The model to call (default: the service's). offline/echo, which is not an LLM, is free
  --timeout <s>     Seconds that one check may take (default: 60)
${CONNECTION_USAGE}`;

const CHECKS = [SET_UP_CHECKS, SESSION_CHECKS, FILE_CHECKS, MODEL_CHECKS, HISTORY_CHECKS, OPERATION_CHECKS].flat();

interface Outcome {
  name: string;
  status: 'ok' | 'failed' | 'skipped';
  ms?: number;
  detail?: string;
  look?: string;
}

async function attempt(check: Check, fixture: Fixture, usualSeconds: number): Promise<Outcome> {
  const { name, look, extraSeconds = 0 } = check;
  const seconds = usualSeconds + extraSeconds;
  const began = performance.now();
  const ms = (): number => Math.round(performance.now() - began);
  const timeout = AbortSignal.timeout(Math.ceil(seconds * 1000));
  try {
    await check.run({ ...fixture, signal: AbortSignal.any([fixture.signal, timeout]) });
    return { name, status: 'ok', ms: ms() };
  } catch (error) {
    if (!timeout.aborted && !(error instanceof SubthreadError || error instanceof CheckFailed)) throw error;
    const detail = timeout.aborted ? `It did not finish in ${seconds} s.` : (error as Error).message;
    return { name, status: 'failed', ms: ms(), detail, look };
  }
}

function describe({ shows }: Check, { name, status, ms, detail, look }: Outcome): string {
  const head = `${(status === 'failed' ? 'FAILED' : status).padEnd(9)}${name.padEnd(10)}`;
  if (status === 'failed') return `${head}${oneLine(detail ?? '', 1000)}\n${' '.repeat(head.length)}Look at: ${look}`;
  return status === 'ok' ? `${head}${shows} (${ms} ms)` : head.trimEnd();
}

export async function run(args: string[]): Promise<void> {
  const flags = readFlags(args, {
    ...CONNECTION_FLAGS,
    model: { type: 'string' },
    timeout: { type: 'string', default: '60' },
  });
  const seconds = Number(flags.timeout);
  if (!(seconds > 0 && seconds <= 3600)) {
    throw new StartError(`--timeout must be a number of seconds, up to 3600, not "${flags.timeout}".`);
  }
  const client = connect(flags);
  const made = { ...namesFor(randomBytes(6).toString('hex')), client, model: flags.model };

  const checks: Outcome[] = [];
  function record(check: Check, outcome: Outcome): void {
    checks.push(outcome);
    if (!flags.json) console.log(describe(check, outcome));
  }

  let [blocked, wrote] = [false, false];
  try {
    await interruptible(async (signal) => {
      for (const check of CHECKS) {
        wrote ||= !blocked && check.name === 'agents';
        const skipped: Outcome = { name: check.name, status: 'skipped' };
        const isReady = !check.needs || checks.some(({ name, status }) => name === check.needs && status === 'ok');
        const outcome = blocked || !isReady ? skipped : await attempt(check, { ...made, signal }, seconds);
        blocked ||= outcome.status === 'failed' && Boolean(check.essential);
        record(check, outcome);
      }
    });
  } finally {
    const last = cleanUp(made);
    if (wrote) record(last, await attempt(last, { ...made, signal: new AbortController().signal }, seconds));
  }

  const failed = checks.filter(({ status }) => status === 'failed').length;
  if (failed > 0) process.exitCode = EXIT.failed;
  if (flags.json) console.log(JSON.stringify({ url: client.url, ok: failed === 0, checks }));
  else console.log(failed > 0 ? `\n${count(failed, 'check')} failed at ${client.url}.` : `\n${client.url} works.`);
}
