import {
  ChangeMessageVisibilityCommand,
  DeleteMessageCommand,
  ReceiveMessageCommand,
  SendMessageCommand,
  type SQSClient,
} from '@aws-sdk/client-sqs';
import { lineageOf } from '../session/key.ts';
import { assertReadable } from './schema.ts';
import type { ThreadRef } from './thread-ref.ts';

/** How SQS refuses a receipt handle whose message has become visible again, or has gone to another receiver. */
const STALE_HANDLE = /ReceiptHandleIsInvalid|MessageNotInflight|InvalidParameterValue/;

/** The one message. It says only where to look, so it may repeat: the table says what to do. */
export interface Wake {
  thread: ThreadRef;
  session: string;
  run: string;
  /** The run has a parent, whose stop it must look for before it starts. */
  hasParent?: true;
  /** The child whose end is the reason for this wake, so that the run need not read its others. */
  child?: string;
  /** When a worker first sent it to the back of the queue. Its run has had a place in the session's order since. */
  deferredAt?: number;
  /** The message that this one replaces had been delivered more than once. */
  redelivered?: true;
}

/** One delivery of a message, from Lambda's event source or from a worker's own receive. */
export interface Message {
  id: string;
  receiptHandle: string;
  /** Its group in the queue. */
  session: string;
  body: string;
  receives: number;
}

/** The session and the run of a wake that only asks for a fork to be copied. No real one has this id. */
export const COPIER = 'copier';

/** A fork's sessions have the ids of its source's, and must not wait for those. */
function groupOf({ thread: { inner }, session }: Wake): string {
  return lineageOf(inner) === inner ? session : `${session}.${inner}`;
}

export function parseWake(body: string): Wake {
  return assertReadable(JSON.parse(body));
}

export class Queue {
  readonly #client: SQSClient;
  readonly #url: string;
  readonly #randomId: () => string;

  constructor(client: SQSClient, url: string, randomId: () => string) {
    this.#client = client;
    this.#url = url;
    this.#randomId = randomId;
  }

  async send(wake: Wake): Promise<void> {
    await this.#client.send(
      new SendMessageCommand({
        QueueUrl: this.#url,
        MessageBody: JSON.stringify({ v: 1, ...wake }),
        MessageGroupId: groupOf(wake),
        // Always fresh: SQS would drop a second wake with the same id for five minutes, and report success.
        MessageDeduplicationId: `${wake.run}.${this.#randomId()}`,
      }),
    );
  }

  /**
   * Waits for up to `most` messages, each leased for `leaseSeconds`. Several may be of one session, in their order.
   * It takes no signal, because SQS would go on to hide the messages of a receive that was abandoned.
   */
  async receive(ask: { most: number; waitSeconds: number; leaseSeconds: number }): Promise<Message[]> {
    const { Messages = [] } = await this.#client.send(
      new ReceiveMessageCommand({
        QueueUrl: this.#url,
        MaxNumberOfMessages: ask.most,
        WaitTimeSeconds: ask.waitSeconds,
        VisibilityTimeout: ask.leaseSeconds,
        MessageSystemAttributeNames: ['ApproximateReceiveCount', 'MessageGroupId'],
        // If the reply is lost, the SDK's next attempt gets the same messages.
        ReceiveRequestAttemptId: this.#randomId(),
      }),
    );
    return Messages.map(({ MessageId, ReceiptHandle, Body, Attributes }) => ({
      id: MessageId as string,
      receiptHandle: ReceiptHandle as string,
      session: Attributes?.MessageGroupId as string,
      body: Body as string,
      receives: Number(Attributes?.ApproximateReceiveCount),
    }));
  }

  async delete(receiptHandle: string): Promise<void> {
    await this.#client.send(new DeleteMessageCommand({ QueueUrl: this.#url, ReceiptHandle: receiptHandle }));
  }

  /** Keeps a received message, and with it its session, from other workers for `seconds` from now. False if it is too late. */
  async lease(receiptHandle: string, seconds: number): Promise<boolean> {
    const input = { QueueUrl: this.#url, ReceiptHandle: receiptHandle, VisibilityTimeout: seconds };
    try {
      await this.#client.send(new ChangeMessageVisibilityCommand(input));
      return true;
    } catch (error) {
      if (STALE_HANDLE.test((error as Error).name)) return false;
      throw error;
    }
  }
}
