import { parseArgs } from 'node:util';
import { survive } from './kills.ts';
import { playOne, type Report, strikes } from './sim/campaign.ts';
import { playOnAllCores } from './sim/cores.ts';
import { SABOTAGES } from './sim/sabotage.ts';
import { CALL_FAULTS } from './sim/weather.ts';
import { BRANCHING } from './workloads/branching.ts';
import { inBothModes, LENGTHY, SCRIPTED, WORKLOADS } from './workloads/scripted.ts';

const USAGE = `npm run faults -- [--seeds 2500] [--from 1] [--minutes N] [--kills 50] [--no-sweeps] [--sabotage NAME]
npm run faults -- --sweep WORKLOAD [--sweep WORKLOAD] --seeds 0 --kills 0
npm run faults -- --replay SCHEDULE [--sabotage NAME]

--minutes ends the seeded mixes after about that long, however many are left.
A schedule is a seed, a WORKLOAD, WORKLOAD@SEED, or WORKLOAD:FAULT:CALL.
Workloads: ${Object.keys(WORKLOADS).join(', ')}
Faults: ${CALL_FAULTS.join(', ')}
Sabotages: ${Object.keys(SABOTAGES).join(', ')}`;

const OPTIONS = {
  seeds: { type: 'string', default: '2500' },
  from: { type: 'string', default: '1' },
  minutes: { type: 'string' },
  sweep: { type: 'string', multiple: true },
  kills: { type: 'string', default: '50' },
  sweeps: { type: 'boolean', default: true },
  replay: { type: 'string' },
  sabotage: { type: 'string' },
  help: { type: 'boolean' },
} as const;

const MOST_BRANCHING_SEEDS = 200;

const anyOf = (names: readonly string[]) => `(${names.join('|')})`;
const NUMBER = /^\d+$/;
const FORMS = {
  seeds: NUMBER,
  from: NUMBER,
  minutes: NUMBER,
  kills: NUMBER,
  sweep: new RegExp(`^(${anyOf(Object.keys(SCRIPTED))}(\\.single)?(,|$))+$`),
  replay: new RegExp(`^(\\d+|${anyOf(Object.keys(WORKLOADS))}(@\\d+|(\\.single)?(:${anyOf(CALL_FAULTS)}:\\d+)?))$`),
  sabotage: new RegExp(`^${anyOf(Object.keys(SABOTAGES))}$`),
};

function readFlags() {
  try {
    const { values } = parseArgs({ options: OPTIONS, allowNegative: true });
    const wrong = Object.keys(FORMS).find((flag) => flag in values && !FORMS[flag].test(values[flag]));
    if (wrong) throw new Error(`--${wrong} cannot be "${values[wrong]}".`);
    if (!values.help)
      return { ...values, seeds: Number(values.seeds), from: Number(values.from), kills: Number(values.kills) };
    console.log(USAGE);
    process.exit(0);
  } catch (error) {
    console.error(`${error.message}\n\n${USAGE}`);
    process.exit(2);
  }
}

const { seeds, from, minutes, kills, sweeps, sweep, replay, sabotage } = readFlags();

function fail(violations: string[]) {
  for (const violation of violations) console.log(`  ${violation}`);
  if (violations.length > 0) process.exitCode = 1;
}

function show(title: string, { schedules, calls, failures }: Report) {
  console.log(`${title}: ${schedules} schedules, ${calls} calls, ${failures.length} failed`);
  for (const { name, violations } of failures) {
    console.log(`npm run faults -- --replay ${name}${sabotage ? ` --sabotage ${sabotage}` : ''}`);
    fail(violations.slice(0, 3));
  }
}

if (replay) {
  const { trace, violations } = await playOne(replay, { sabotage, trace: true });
  console.log(`${trace.join('\n')}\n${violations.length} violations`);
  fail(violations);
} else {
  for (const workload of sweep ?? (sweeps ? Object.keys(SCRIPTED) : [])) {
    const names = await strikes(workload, CALL_FAULTS);
    show(`Each fault at each call of "${workload}"`, await playOnAllCores(names, { sabotage }));
  }
  if (sweeps && !sweep)
    show('The lengthy workloads', await playOnAllCores(inBothModes(Object.keys(LENGTHY)), { sabotage }));
  if (seeds > 0) {
    const names = Array.from({ length: seeds }, (_, index) => String(from + index));
    const branching = names
      .slice(0, Math.min(seeds / 20, MOST_BRANCHING_SEEDS))
      .flatMap((seed) => Object.keys(BRANCHING).map((one) => `${one}@${seed}`));
    show('Rewinds and forks under seeded faults', await playOnAllCores(branching, { sabotage }));
    const report = await playOnAllCores(names, { sabotage }, minutes && Date.now() + Number(minutes) * 60_000);
    show('Seeded mixes', report);
    console.table(Object.fromEntries(Object.entries(report.counts).sort()));
  }
  if (kills > 0) {
    const report = await survive(kills);
    console.log(
      `kill -9: ${report.kills} under load and ${report.duringStart} during a start, ${report.accepted} runs accepted, ${report.violations.length} violations`,
    );
    fail(report.violations);
  }
}
