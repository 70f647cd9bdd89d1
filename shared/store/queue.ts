import { ChangeMessageVisibilityCommand, SendMessageCommand, type SQSClient } from '@aws-sdk/client-sqs';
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
        MessageGroupId: wake.session,
        // Always fresh: SQS would drop a second wake with the same id for five minutes, and report success.
        MessageDeduplicationId: `${wake.run}.${this.#randomId()}`,
      }),
    );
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
