import type { Json } from '../../support/providers/types.ts';
import { type Actor, type Clock, running } from './clock.ts';
import type { Random } from './random.ts';
import { serviceError } from './table.ts';

const DEDUPLICATION_MS = 300_000;

export interface Message {
  id: number;
  group: string;
  body: string;
  receives: number;
  visibleAt: number;
  /** The invocation that got it last. */
  receiver?: Actor;
}

/** An SQS FIFO queue. A group is received from its oldest message on, and only while nobody holds any of it. */
export class Queue {
  readonly messages: Message[] = [];
  /** Called whenever a message may have become ready. */
  changed = () => {};
  /** Called as each message is about to be received. False if it has been taken out of the queue instead. */
  admit = (_: Message) => true;
  /** The most receives that any one message has spent. */
  mostReceives = 0;
  /** Receives that wait for a message. */
  readonly #waiting = new Set<() => void>();
  readonly #attempts = new Map<string, Json[]>();
  readonly #sentAt = new Map<string, number>();
  readonly #clock: Clock;
  #count = 0;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  SendMessage({ MessageGroupId: group, MessageBody: body, MessageDeduplicationId }: Json) {
    const key = `${group} ${MessageDeduplicationId}`;
    if (this.#clock.now < this.#sentAt.get(key) + DEDUPLICATION_MS) return {};
    this.#sentAt.set(key, this.#clock.now);
    this.add({ group, body });
    return {};
  }

  /** The wait of a long poll. Each change sets off a race among all who wait, and the event source. */
  async untilReady(seconds: number, random: Random) {
    const actor = running.getStore();
    const until = this.#clock.now + seconds * 1000;
    while (this.#clock.now < until && this.ready().length === 0) {
      const { promise, resolve } = Promise.withResolvers<void>();
      const race = () => this.#clock.after(random.between(1, 20), resolve, actor);
      const timeout = this.#clock.after(until - this.#clock.now, resolve, actor);
      this.#waiting.add(race);
      await promise;
      this.#waiting.delete(race);
      timeout.fire = undefined;
    }
  }

  /** Like SQS, it gives as many of one group as it can, and the same again to a second attempt. */
  ReceiveMessage({ MaxNumberOfMessages: most, VisibilityTimeout, ReceiveRequestAttemptId: attempt }: Json) {
    const earlier = this.#attempts.get(attempt);
    if (earlier?.every(({ ReceiptHandle }) => this.heldBy(ReceiptHandle))) return { Messages: earlier };
    const Messages = this.ready()
      .slice(0, most)
      .flatMap(({ group }) => this.messages.filter((message) => message.group === group))
      .slice(0, most)
      .filter((message) => this.admit(message))
      .map((message) => {
        const ReceiptHandle = this.receive(message, VisibilityTimeout);
        message.receiver = running.getStore();
        const Attributes = { ApproximateReceiveCount: String(message.receives), MessageGroupId: message.group };
        return { MessageId: String(message.id), ReceiptHandle, Body: message.body, Attributes };
      });
    if (Messages.length > 0) this.#attempts.set(attempt, Messages);
    return { Messages };
  }

  DeleteMessage({ ReceiptHandle }: Json) {
    this.delete(ReceiptHandle);
    return {};
  }

  ChangeMessageVisibility({ ReceiptHandle, VisibilityTimeout }: Json) {
    const message = this.heldBy(ReceiptHandle);
    if (!message) throw serviceError('ReceiptHandleIsInvalid');
    this.#hide(message, VisibilityTimeout);
    return {};
  }

  add({ group, body }: Pick<Message, 'group' | 'body'>) {
    this.messages.push({ id: ++this.#count, group, body, receives: 0, visibleAt: 0 });
    this.#notify();
  }

  ready(): Message[] {
    const heads = new Map<string, Message | undefined>();
    for (const message of this.messages) {
      if (message.visibleAt > this.#clock.now) heads.set(message.group, undefined);
      else if (!heads.has(message.group)) heads.set(message.group, message);
    }
    return [...heads.values()].filter(Boolean);
  }

  /** Returns the receipt handle. */
  receive(message: Message, seconds: number): string {
    this.mostReceives = Math.max(this.mostReceives, ++message.receives);
    message.receiver = undefined;
    this.#hide(message, seconds);
    return `${message.id}.${message.receives}`;
  }

  /** A handle whose lease has run out deletes nothing. */
  delete(handle: string) {
    const message = this.heldBy(handle);
    if (message) this.remove(message);
  }

  remove(message: Message) {
    this.messages.splice(this.messages.indexOf(message), 1);
    this.#notify();
  }

  heldBy(handle: string): Message | undefined {
    const [id, receives] = handle.split('.').map(Number);
    const message = this.messages.find((one) => one.id === id);
    return message?.receives === receives && message.visibleAt > this.#clock.now ? message : undefined;
  }

  #notify() {
    this.changed();
    for (const race of this.#waiting) race();
    this.#waiting.clear();
  }

  #hide(message: Message, seconds: number) {
    message.visibleAt = this.#clock.now + seconds * 1000;
    this.#clock.after(seconds * 1000, () => this.#notify());
  }
}
