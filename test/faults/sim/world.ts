import type { Seen } from '../checks/seen.ts';
import { nothingSeen } from '../checks/seen.ts';
import type { Task } from '../workloads/tasks.ts';
import { Bucket } from './bucket.ts';
import { Clock, running } from './clock.ts';
import { Collector } from './collector.ts';
import { type Invocation, Lambdas } from './lambdas.ts';
import type { Call } from './network.ts';
import { Outbox } from './outbox.ts';
import { Queue } from './queue.ts';
import { Random } from './random.ts';
import type { Sabotage } from './sabotage.ts';
import { Table } from './table.ts';
import { type Fault, LONG_FAULTS, type Weather } from './weather.ts';

/** One schedule's AWS, with all that the checks will want to know of it. */
export class World {
  readonly clock = new Clock();
  readonly bucket = new Bucket();
  readonly queue = new Queue(this.clock);
  readonly outbox = new Outbox(this);
  readonly collector = new Collector(this);
  readonly random: Random;
  /** A workload may change it. */
  readonly weather: Weather;
  readonly table: Table;
  readonly lambdas: Lambdas;
  readonly seen: Seen = nothingSeen();
  /** By marker: what the model is to do. */
  readonly tasks = new Map<string, Task>();
  readonly faults: Partial<Record<Fault, number>> = {};
  /** Each kind of call that was made, as "function service operation index". */
  readonly kinds = new Set<string>();
  /** Of every call so far. */
  readonly operations: string[] = [];
  readonly mcpSessions = new Set<string>();
  /** To the table, so far. */
  writes = 0;
  modelOutUntil = 0;
  storeOutUntil = 0;
  /** How many of the next receives Lambda throttles, whatever the weather. */
  throttles = 0;
  /** Keys of objects that S3 no longer has. The checks can still read them. */
  readonly lostObjects = new Set<string>();
  sabotage: Sabotage = {};
  /** Set these to have them filled. */
  trace?: string[];
  record?: Call[];
  /** A fault of the simulation itself, which a handler must not be able to swallow. */
  broken?: Error;
  #faultCount = 0;

  constructor(seed: string, weather: Weather) {
    this.random = new Random(seed);
    this.weather = { ...weather };
    this.table = new Table(this.clock, this.random, this.weather);
    this.lambdas = new Lambdas(this);
  }

  /** Whether no session has a worker, or a message that waits for one. */
  isIdle(): boolean {
    return this.queue.messages.length === 0 && this.lambdas.busy.worker === 0;
  }

  befalls(fault: Fault): boolean {
    const chance = LONG_FAULTS.includes(fault) && this.faults[fault] ? 0 : this.weather.chances[fault];
    return (
      chance > 0 && this.#faultCount < this.weather.mostFaults && this.random.chance(chance) && !!this.suffer(fault)
    );
  }

  suffer<Kind extends Fault>(fault: Kind): Kind {
    this.#faultCount++;
    this.faults[fault] = (this.faults[fault] ?? 0) + 1;
    return fault;
  }

  /** Returns the call's number. */
  made({ name }: Invocation, { service, operation, input }: Call): number {
    this.kinds.add(`${name} ${service} ${operation} ${input.IndexName ?? ''}`);
    return this.operations.push(operation);
  }

  note(text: () => string) {
    const who = (running.getStore() as Invocation)?.label ?? '';
    this.trace?.push(`${(this.clock.now / 1000).toFixed(3).padStart(9)} ${who.padEnd(11)} ${text()}`);
  }
}
