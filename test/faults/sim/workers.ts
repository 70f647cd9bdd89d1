import { type ReceiveMessage, receiveMessage } from '../../../functions/worker/queue/receive.ts';
import { parseWake } from '../../../shared/store/queue.ts';
import type { Json } from '../../support/providers/types.ts';
import { running } from './clock.ts';
import type { Invocation } from './lambdas.ts';
import type { Message } from './queue.ts';
import type { World } from './world.ts';

const OUTAGE_MS = 300_000;
/** How long the weather's throttling hides a message. At the account's quota, it is the queue's whole timeout. */
const THROTTLED_SECONDS = 60;

/** The worker's event source, the receives that compete with it, and what becomes of each message that either takes. */
export class Workers {
  /** The most sessions that were worked at once. */
  mostAtOnce = 0;
  readonly #world: World;
  /** The work that is under way on each message. */
  readonly #holders = new Map<string, Invocation>();
  #atOnce = 0;

  constructor(world: World) {
    this.#world = world;
    world.queue.changed = () => world.clock.after(world.random.between(1, 20), () => this.#poll());
    world.queue.admit = (message) => this.#admit(message);
  }

  /** Gives each message an actor of its own, which dies and freezes with its invocation. */
  readonly receive: ReceiveMessage = async (deps, message, handling) => {
    const { seen, queue, clock, weather } = this.#world;
    const { whole } = running.getStore() as Invocation;
    const { thread, session } = parseWake(message.body);
    const { alone, defer } = handling;
    const work: Invocation = Object.create(whole);
    Object.assign(work, { name: whole.name, label: whole.label, about: { ...thread, session } });
    Object.assign(work, { receives: message.receives, alone, defer });
    if (queue.heldBy(message.receiptHandle)) this.#holders.set(message.id, work);
    else work.replacedAt = clock.now;

    whole.aboard.add(work);
    const working = [...whole.aboard].filter((other) => !other.defer);
    if (working.length > (working.some((other) => other.alone) ? 1 : weather.sessionsPerWorker)) {
      seen.violations.push(`too many sessions: ${whole.label} works on ${working.length}`);
    }
    if (!defer) this.mostAtOnce = Math.max(this.mostAtOnce, ++this.#atOnce);

    const result = await running.run(work, () => receiveMessage(deps, message, handling));
    // A worker that loses the table or the session in mid-work cannot record why it leaves, so it seems to have died.
    const vanished = result === 'failed' && ((work.wrote && work.cutOff) || work.fenced);
    if (result === 'failed') whole.troubled = true;
    this.#leave(work, { died: vanished });
    return result;
  };

  /** An invocation is over. One that returned is frozen from now on, so it must have left nothing received. */
  ended(invocation: Invocation, result: Json) {
    const { queue, seen, clock, weather } = this.#world;
    for (const work of invocation.aboard) this.#leave(work, { died: true });
    if (!result || invocation.troubled || weather.sessionsPerWorker === 1) return;
    const isLeft = ({ receiver, visibleAt }: Message) => receiver === invocation && visibleAt > clock.now;
    if (invocation.receiving || queue.messages.some(isLeft))
      seen.violations.push(`left received: by ${invocation.label}`);
  }

  #leave(work: Invocation, { died }: { died: boolean }) {
    work.aboard.delete(work);
    if (!work.defer) this.#atOnce--;
    for (const [id, holder] of this.#holders) if (holder === work) this.#holders.delete(id);
    if (died && !work.replacedAt) this.#noteDeath(work);
  }

  /** Only a death that no other session can have caused may count against a run. */
  #noteDeath({ about: { session }, alone }: Invocation) {
    const { seen } = this.#world;
    seen.troubled.add(session);
    if (alone) seen.deaths.push({ session, seq: seen.sessions.get(session)?.seq ?? 0 });
  }

  /** A message has come back. If a worker still has it, that worker's lease has run out. */
  #replaceHolder({ id }: Message) {
    const { seen, clock } = this.#world;
    const holder = this.#holders.get(String(id));
    if (!holder) return;
    if (!holder.troubled) seen.violations.push(`lease ran out: under ${holder.label}, which met no fault`);
    holder.replacedAt = clock.now;
    this.#holders.delete(String(id));
    // Nobody can tell it from a dead one.
    this.#noteDeath(holder);
  }

  /** What befalls a message as anyone receives it. False if it is dead-lettered instead. */
  #admit(message: Message): boolean {
    const world = this.#world;
    const { queue, seen, clock } = world;
    this.#replaceHolder(message);
    if (world.befalls('dead-letter')) {
      world.note(() => `dead letter ${message.body}`);
      seen.deadLettered.add(parseWake(message.body).run);
      seen.deadLetteredIn.add(message.group);
      queue.remove(message);
      return false;
    }
    if (world.befalls('duplicate')) queue.add(message);
    if (world.befalls('store-outage')) world.storeOutUntil = clock.now + OUTAGE_MS;
    world.note(() => `receive ${message.receives + 1} of ${message.body}`);
    return true;
  }

  /** The event source takes a message whenever it is below its concurrency, however much room the invocations have. */
  #poll() {
    const world = this.#world;
    const { queue, random, weather, lambdas } = world;
    while (lambdas.busy.worker < weather.workers) {
      const ready = queue.ready();
      if (ready.length === 0) return;
      const message = random.pick(ready.slice(0, 8));
      if (!this.#admit(message)) continue;
      if (lambdas.isThrottled('worker')) queue.receive(message, weather.workerSeconds);
      else if (world.throttles-- > 0 || world.befalls('lambda-throttled')) {
        world.note(() => `throttled ${message.body}`);
        queue.receive(message, THROTTLED_SECONDS);
      } else this.#deliver(message);
    }
  }

  async #deliver(message: Message) {
    const world = this.#world;
    const { queue, weather, lambdas } = world;
    const receiptHandle = queue.receive(message, weather.workerSeconds);
    const attributes = { ApproximateReceiveCount: String(message.receives), MessageGroupId: message.group };
    const record = { messageId: String(message.id), receiptHandle, body: message.body, attributes };
    const invoking = lambdas.invoke('worker', { Records: [record] });
    message.receiver = lambdas.newest;
    const result = await invoking;
    if (result?.batchItemFailures.length === 0 && !world.befalls('redelivery')) queue.delete(receiptHandle);
    queue.changed();
  }
}
