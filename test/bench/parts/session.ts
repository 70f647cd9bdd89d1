import { drawChart, type Line } from '../report/chart.ts';
import { atMost, type Findings, markdownTable, show } from '../report/figure.ts';
import { serviceDollars, tableDollars, unshared } from '../report/prices.ts';
import { mean, median } from '../report/statistics.ts';
import { startRig } from '../rig/rig.ts';
import { AGENT_SQUAD, LANGGRAPH, MASTRA, SUBTHREAD } from '../rig/subjects.ts';
import { type History, playSessions, type Turn } from './session-turns.ts';

export const needsPeers = true;

const SUBJECTS = [SUBTHREAD, MASTRA, LANGGRAPH, AGENT_SQUAD];
/** A warm figure is the median of this many turns on each side. The cold turn is the next one. */
const AROUND = 4;
const COLOURS = { [MASTRA.name]: '#b45309', [LANGGRAPH.name]: '#047857', [AGENT_SQUAD.name]: '#a21caf' };

const wholeDollars = (turn: Turn): number => serviceDollars(unshared(turn));

function around({ turns }: History, mark: number, of: (turn: Turn) => number): number {
  return median(turns.filter(({ turn }) => Math.abs(turn - mark) <= AROUND).map(of));
}

/** The cells at each mark that the subject reached. */
function atMarks(history: History, marks: number[], cells: (mark: number, cold: Turn) => string[]): string[][] {
  return marks.flatMap((mark) => {
    const cold = history.turns[mark + AROUND];
    return cold ? [cells(mark, cold)] : [];
  });
}

function unitsTable(histories: History[], marks: number[]): string {
  const fields = ['write', 'read', 'requests', 'ms'] as const;
  const rows = histories.flatMap((history) =>
    atMarks(history, marks, (mark, cold) => [
      history.subject.name,
      String(mark),
      ...fields.map((field) => `${show(around(history, mark, (turn) => turn[field]))} / ${show(cold[field])}`),
      `${history.turns[mark - 1].history} of ${mark - 1}`,
    ]),
  );
  const failures = histories.flatMap(({ subject, turns, failure }) =>
    failure ? `${subject.name} failed at turn ${turns.length + 1}: "${failure}".` : [],
  );
  const head = ['', 'Turn', 'Write units', 'Read units', 'Requests', 'Time, ms', 'Earlier turns sent whole'];
  return [markdownTable(head, rows), ...failures].join('\n\n');
}

function dollarsTable(histories: History[], marks: number[]): string {
  const row = (name: string, history: History, dollars: (mark: number, cold: Turn) => number): string[] => {
    const cells = atMarks(history, marks, (mark, cold) => [`$${show(dollars(mark, cold))}`]).flat();
    return [name, ...marks.map((_, at) => cells[at] ?? 'fails')];
  };
  const [ours, ...peers] = histories;
  return markdownTable(
    ['A million delegations at', ...marks.map((mark) => `turn ${mark}`)],
    [
      row('Subthread, whole service', ours, (mark) => around(ours, mark, wholeDollars)),
      row('Subthread, DynamoDB alone', ours, (mark) => around(ours, mark, tableDollars)),
      row('Subthread, DynamoDB alone, every worker cold', ours, (_, cold) => tableDollars(cold)),
      ...peers.map((peer) =>
        row(`${peer.subject.name}, DynamoDB alone`, peer, (mark) => around(peer, mark, tableDollars)),
      ),
    ],
  );
}

function chart(histories: History[], last: number): string {
  const points = (history: History, dollars: (turn: Turn) => number): Line['points'] =>
    history.turns
      .filter(({ cold, turn }) => !cold && turn <= last)
      .map((of) => ({ turn: of.turn, dollars: dollars(of) }));
  const [ours, ...peers] = histories;
  return drawChart('Dollars for a million delegations, with an instant model and warm workers', [
    { name: 'Subthread, whole service', colour: '#1d4ed8', points: points(ours, wholeDollars) },
    { name: 'Subthread, DynamoDB alone', colour: '#1d4ed8', dashed: true, points: points(ours, tableDollars) },
    ...peers.map((peer) => ({
      name: peer.failure
        ? `${peer.subject.name}: fails at turn ${peer.turns.length + 1}`
        : `${peer.subject.name}, DynamoDB alone`,
      colour: COLOURS[peer.subject.name],
      points: points(peer, tableDollars),
    })),
  ]);
}

export async function measure({ quick }: { quick: boolean }): Promise<Findings> {
  const marks = quick ? [10, 20, 30] : [10, 100, 200];
  const [early, middle, last] = marks;
  await using rig = await startRig(SUBJECTS);
  const cold = marks.map((mark) => mark + AROUND + 1);
  const histories = await playSessions(rig, SUBJECTS, { last: last + AROUND + 1, cold });
  const [ours, mastra] = histories;

  const writes = ours.turns.slice(0, last).map(({ write }) => write);
  const dearest = Math.max(...writes);
  const write = (mark: number): number => around(ours, mark, (turn) => turn.write);
  const time = (history: History): number => around(history, middle, ({ ms }) => ms);
  const writeBound = { limit: 11, goal: 6 };
  return {
    figures: [
      atMost(`Write units a delegation, at turn ${early}`, write(early), writeBound),
      atMost(`Write units a delegation, at turn ${last}`, write(last), writeBound),
      atMost(`Write units a delegation, mean of all ${last} turns`, mean(writes), writeBound),
      atMost(`Write units of the dearest turn (turn ${writes.indexOf(dearest) + 1})`, dearest, writeBound),
      atMost(
        'Read units a delegation, warm, with `?wait=`',
        around(ours, middle, ({ read }) => read),
        { limit: 16, goal: 8 },
      ),
      atMost(`Time a delegation at turn ${middle}, against Mastra's`, time(ours) / time(mastra), {
        limit: 1.25,
        goal: 1,
        unit: '×',
      }),
    ],
    blocks: { session: unitsTable(histories, marks), 'dollars-by-turn': dollarsTable(histories, marks) },
    files: { 'images/cost-by-turn.svg': chart(histories, last) },
  };
}
