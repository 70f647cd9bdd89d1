import {
  BatchGetCommand,
  BatchWriteCommand,
  DeleteCommand,
  DynamoDBDocumentClient,
  GetCommand,
  PutCommand,
  QueryCommand,
  UpdateCommand,
} from '@aws-sdk/lib-dynamodb';
import { afterAll, describe, expect, test } from 'vitest';
import { startEmulators } from '../unit/local/emulators.ts';
import { startSimulation } from './sim/thread.ts';
import { CALL_FAULTS, OTHER_FAULTS, REPLY_FAULTS, SUMMARY_FAULTS, weatherOf } from './sim/weather.ts';
import { WORKLOADS } from './workloads/scripted.ts';

// A failing schedule is shown call by call with: npm run faults -- --replay NAME
const simulation = startSimulation();
afterAll(() => simulation.close());

const COMMANDS = {
  BatchGetCommand,
  BatchWriteCommand,
  DeleteCommand,
  GetCommand,
  PutCommand,
  QueryCommand,
  UpdateCommand,
};

const MODEL_FAULTS = ['model-outage', ...REPLY_FAULTS, ...SUMMARY_FAULTS];

const seeds = (count: number) => Array.from({ length: count }, (_, index) => String(index + 1));

/** At most `count` of the schedules, evenly spread. The long run plays them all. */
const spread = (names: string[], count: number) => names.filter((_, at) => at % Math.ceil(names.length / count) === 0);

describe('the promises hold', { timeout: 300_000 }, () => {
  test.each([
    ['nested', 'parked'],
    ['cancelled', 'dropped'],
    ['compacted', 'compacted'],
    ['deleted', 'thread deleted'],
    ['erased', 'thread deleted'],
    ['poisoned', 'withheld'],
    ['announced', 'run.ended'],
    ['asked', 'run.pending'],
    ['secretive', 'run cancelled'],
  ])('with a crash after writes of the %s workload', async (workload, reached) => {
    const all = await simulation.strikes(workload, ['crash-after'], { quick: true });
    const names = spread(all, 16);
    const { failures, counts } = await simulation.playAll(names);
    expect(failures).toEqual([]);
    expect(counts['crash-after']).toBe(names.length);
    expect(counts[reached]).toBeGreaterThan(names.length / 2);
  });

  test.each(['rewound', 'forked'])(
    'in the %s workload, with a crash after writes and under seeded faults',
    async (workload) => {
      const crashes = spread(await simulation.strikes(workload, ['crash-after'], { quick: true }), 8);
      const { failures } = await simulation.playAll([...crashes, ...seeds(2).map((seed) => `${workload}@${seed}`)]);
      expect(failures).toEqual([]);
    },
  );

  test('in every scripted workload, with no fault but its own', async () => {
    const { failures, counts } = await simulation.playAll([
      ...Object.keys(WORKLOADS),
      'nested.single',
      'paused.single',
    ]);
    expect(failures).toEqual([]);
    const ends = ['content_refused', 'empty_reply', 'model_timeout', 'worker_lost', 'data_missing'];
    const reached = [
      ...MODEL_FAULTS,
      ...ends,
      'lastResults',
      'turn',
      'answered',
      'resumed',
      'omitted',
      'probe call',
      'stream',
    ];
    expect(reached.filter((what) => !counts[what])).toEqual([]);
  });

  test('in seeded mixes of every fault', async () => {
    const { failures, counts } = await simulation.playAll(seeds(40));
    expect(failures).toEqual([]);
    // The others are too rare to count on in so few mixes. The scripted workloads have them.
    const common = [...CALL_FAULTS, ...OTHER_FAULTS].filter((one) => ![...MODEL_FAULTS, 'store-outage'].includes(one));
    expect(common.filter((fault) => !counts[fault])).toEqual([]);
  });
});

test('the queued children of a cancelled parent never start', async () => {
  const { counts } = await simulation.playAll(['crowded']);
  // The parent and its five children are cancelled. It has started, and two of them, and then the later run.
  expect([counts['run cancelled'], counts.started]).toEqual([6, 4]);
});

test("an erasure takes the owner's name off their usage, though their thread was made by a clock that is ahead", async () => {
  const { failures } = await simulation.playAll(['444']);
  expect(failures).toEqual([]);
});

test('paused trees cost no worker invocation in a day', async () => {
  expect(await simulation.pausedDay(3)).toEqual({ invocations: 0, stillPending: 3 });
});

test.each([
  ['of an earlier step, by a worker that had stalled', '3085'],
  ['of a sub-agent, by a worker that had stalled', '9765'],
  ['that lacks a paused child, by a worker that had stalled', '9773'],
  ['that is over, by a late copy of a request', '11037'],
])('a pause is not overwritten with one %s', async (_, seed) => {
  expect((await simulation.playAll([seed])).failures).toEqual([]);
});

describe('a run is blamed', () => {
  test.each([
    ['deadly.single', 3],
    // The first two are shared with others, and so prove nothing.
    ['deadly', 5],
  ])('for the third worker of its own that dies on it, and not for two at each step: %s', async (name, deaths) => {
    const { ends, calls } = await simulation.playOne(name);
    expect(ends.slice(0, 3)).toEqual(['worker_lost', 'completed', 'completed']);
    expect(calls.filter((marker) => marker === '<m0>')).toHaveLength(deaths);
  });

  test('alone, when it exhausts the memory that it shares with others', async () => {
    const { ends } = await simulation.playOne('greedy');
    expect(ends.filter((end) => end !== 'completed')).toEqual(['worker_lost']);
  });

  test('for a worker that writes an entry after its lease has ended, and for the next two that die', async () => {
    expect((await simulation.playAll(['870'])).failures).toEqual([]);
  });

  test('for no worker that left because one of its writes got no answer', async () => {
    const names = await simulation.strikes('deadly', ['unanswered'], { quick: true });
    expect((await simulation.playAll(spread(names, 24))).failures).toEqual([]);
  });

  test('for no receive that Lambda throttled, and none in an outage of the table', async () => {
    const { ends, trace } = await simulation.playOne('blameless', { trace: true });
    expect(ends.slice(0, 2)).toEqual(['completed', 'completed']);
    expect(trace.filter((line) => line.includes('receive 7 of'))).toHaveLength(2);
  });
});

describe('the simulation', { timeout: 300_000 }, () => {
  test.each([
    ['unconditional-append', /^entry rewritten/],
    ['unconditional-status', /^two final statuses/],
    ['stale-reads', /^(request refused|unexpected error|needed the janitor|never ended)/],
    ['one-deduplication-id', /^needed the janitor/],
    ['a-group-for-each-run', /^out of order/],
    ['no-session-items', /^(left behind|log without its session)/],
    ['no-janitor-wakes', /^never ended/],
  ])('fails under the sabotage %s', async (sabotage, violation) => {
    // A sabotage breaks several promises, and which of them breaks first depends on the seed.
    const found: string[] = [];
    for (const seed of seeds(200)) {
      found.push(...(await simulation.playOne(seed, { sabotage })).violations);
      if (found.some((one) => violation.test(one))) break;
    }
    expect(found).toContainEqual(expect.stringMatching(violation));
  });

  test.each([
    ['no-lease-renewal', 'slow', /^lease ran out/],
    ['blind-to-ancestors', 'crowded', /^call after a cancel/],
    ['blaming-receives', 'blameless', /^end without a cause/],
    ['blaming-neighbours', 'greedy', /^end without a cause/],
    ['blind-to-workspaces', 'flooded', /^late start/],
    ['unparked-deferral', 'flooded', /^out of order/],
    ['no-turns', 'aged', /^late start/],
    ['no-deletes', 'nested', /^left received/],
    ['mark-overlooked', 'paused', /^unapproved call/],
    ['denial-misread', 'paused', /^unapproved call/],
    ['other-input-shown', 'paused', /^other input/],
    ['unconditional-answer', 'paused', /^two answers taken/],
    ['pause-kept-below', 'paused', /^pause not shown/],
    ['clock-runs-in-pause', 'paused', /^end without a cause/],
    ['no-pending-events', 'asked', /^pause not delivered/],
    ['useless-probes', 'poisoned', /^session stuck/],
    ['cut-taken-for-whole', 'garbled', /^wrong history/],
    ['no-warnings', 'poisoned', /^lost silently/],
    ['free-discards', 'garbled', /^wrong usage/],
    ['deleted-uncounted', 'deleted', /^wrong total/],
    ['kept-secrets', 'secretive', /^secret kept/],
    ['newest-secrets', 'secretive', /^wrong secret/],
    ['no-owner-links', 'erased', /^owner left behind/],
    ['links-dated-late', 'erased', /^owner left behind/],
    ['keys-of-one-owner', 'erased', /^owner crossed/],
    ['no-spans', '5', /^wrong trace/],
    ['rewind-overlooked', 'rewound', /^undone run remembered/],
    ['source-erased-early', 'forked', /^fork lost/],
    ['no-draft-offset', 'watched', /^wrong stream/],
  ])('fails under the sabotage %s, in the %s workload', async (sabotage, workload, violation) => {
    const { violations } = await simulation.playOne(workload, { sabotage });
    expect(violations).toContainEqual(expect.stringMatching(violation));
  });

  test('fails under the sabotage unconditional-accept, when the first copy of a write lands late', async () => {
    const names = await simulation.strikes('compacted', ['late-copy'], { quick: true });
    const { failures } = await simulation.playAll(names, { sabotage: 'unconditional-accept', mostFailures: 1 });
    expect(failures[0]?.violations).toContainEqual(expect.stringMatching(/^two final statuses/));
  });

  test('fails under the sabotage final-before-outbox, when a function dies just after a run is final', async () => {
    const names = await simulation.strikes('announced', ['crash-after'], { quick: true });
    const { failures } = await simulation.playAll(names, { sabotage: 'final-before-outbox', mostFailures: 1 });
    expect(failures[0]?.violations).toContainEqual(expect.stringMatching(/^end not delivered/));
  });

  test('fails under the sabotage forgetful-tallies, when a worker dies just after it has counted a run', async () => {
    const names = await simulation.strikes('announced', ['crash-after'], { quick: true });
    const { failures } = await simulation.playAll(names, { sabotage: 'forgetful-tallies', mostFailures: 1 });
    expect(failures[0]?.violations).toContainEqual(expect.stringMatching(/^wrong total/));
  });

  test("fails under the sabotage rewind-unsettled, when a run overtakes the rewind's last write", async () => {
    const { trace } = await simulation.playOne('rewound', { trace: true });
    const [, call] = trace.join('\n').match(/(\d+) Put thread#\S+ rewind#/);
    const name = `rewound:throttled:${call}`;
    expect((await simulation.playOne(name)).violations).toEqual([]);
    const { violations } = await simulation.playOne(name, { sabotage: 'rewind-unsettled' });
    expect(violations).toContainEqual(expect.stringMatching(/^undone run remembered/));
  });

  test('replays a seed event for event, whatever was played before', async () => {
    const { trace } = await simulation.playOne('7', { trace: true });
    await simulation.playOne('8');
    expect(trace.length).toBeGreaterThan(50);
    expect((await simulation.playOne('7', { trace: true })).trace).toEqual(trace);
  });

  // dynalite is never behind and ends no page early, so the mix is one in which the simulated table does neither.
  const contended = seeds(500).find((seed) => {
    const { lagMs, partial, chances } = weatherOf(Number(seed));
    return lagMs === 0 && partial === 0 && chances['lost-reply'] >= 0.02;
  });

  test.each(['deleted', contended])(
    'has a table that answers the calls of schedule %s as dynalite does',
    async (name) => {
      const client = DynamoDBDocumentClient.from((await startEmulators()).clients.dynamodb);
      const gist = ({ Item, Attributes, Items, Responses }) =>
        Item ?? Attributes ?? Items ?? Responses?.subthread.toSorted((a, b) => (a.pk + a.sk < b.pk + b.sk ? -1 : 1));

      const { record } = await simulation.playOne(name, { record: true });
      expect(record.some(({ operation, error }) => error || operation === 'BatchWrite')).toBe(true);
      for (const { operation, input, output = {}, error } of record) {
        const answer = await client
          .send(new COMMANDS[`${operation}Command`](input))
          .then(gist, (thrown) => thrown.name);
        expect(answer, JSON.stringify(input)).toEqual(error ?? gist(output));
      }
    },
  );
});
