import { type Timed, unitsOf } from '../report/prices.ts';
import { range } from '../report/statistics.ts';
import type { Remote } from '../rig/remote.ts';
import { perform, type Rig } from '../rig/rig.ts';
import { SUBTHREAD, type Subject } from '../rig/subjects.ts';

const WARM_UP_TURNS = 30;

export interface Turn extends Timed {
  turn: number;
  /** It was the first delegation of a new process. */
  cold: boolean;
  /** The earlier turns that the model was sent word for word. */
  history: number;
}

export interface History {
  subject: Subject;
  turns: Turn[];
  /** Why it has no more turns. */
  failure?: string;
}

interface Plan {
  last: number;
  cold: number[];
}

async function takeTurn(rig: Rig, subject: Subject, process: Remote, session: string, turn: number) {
  const takeCalls = async () => (subject === SUBTHREAD ? (await process.call('takeCalls')).value : {});
  await takeCalls();
  let ms = 0;
  const charges = await rig.count(async () => {
    ms = await perform(process, session, turn);
  });
  return { turn, ms, ...unitsOf(charges), calls: await takeCalls(), history: rig.model.saw.get(turn)?.length ?? 0 };
}

/** The subjects take each turn one after another, so that whatever else the machine does falls on all alike. */
async function play(rig: Rig, subjects: Subject[], { last, cold }: Plan, counted: boolean): Promise<History[]> {
  await using processes = new AsyncDisposableStack();
  const players = await Promise.all(
    subjects.map(async (subject, at) => ({
      history: { subject, turns: [] } as History,
      session: `${counted ? 'counted' : 'timed'}-${at}`,
      warm: processes.use(await rig.open(subject, { counted })),
    })),
  );
  for (const task of counted ? [] : range(1, WARM_UP_TURNS)) {
    await Promise.all(players.map(({ warm, session }) => perform(warm, `${session}-warm-up`, task)));
  }
  for (const turn of range(1, last)) {
    const isCold = cold.includes(turn);
    const left = players.filter(({ history }) => !history.failure);
    await using fresh = new AsyncDisposableStack();
    const chosen = await Promise.all(
      left.map(async ({ history, warm }) => (isCold ? fresh.use(await rig.open(history.subject, { counted })) : warm)),
    );
    for (const [at, { history, session }] of left.entries()) {
      try {
        history.turns.push({ ...(await takeTurn(rig, history.subject, chosen[at], session, turn)), cold: isCold });
      } catch (error) {
        if (history.subject === SUBTHREAD) throw error;
        history.failure = (error as Error).message;
      }
    }
  }
  return players.map(({ history }) => history);
}

/** Each subject's session, played once behind the proxy for its units and once without for its times. */
export async function playSessions(rig: Rig, subjects: Subject[], plan: Plan): Promise<History[]> {
  const counted = await play(rig, subjects, plan, true);
  const timed = await play(rig, subjects, plan, false);
  return counted.map((history, at) => {
    const { turns, failure } = timed[at];
    return {
      ...history,
      failure: history.failure ?? failure,
      turns: history.turns.slice(0, turns.length).map((turn, index) => ({ ...turn, ms: turns[index].ms })),
    };
  });
}
