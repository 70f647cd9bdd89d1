import { DeleteMessageCommand, ReceiveMessageCommand, SendMessageCommand, type SQSClient } from '@aws-sdk/client-sqs';
import type { Message } from './queue.ts';
import { assertReadable } from './schema.ts';

/** SQS's longest delay for a message. */
export const LONGEST_DELAY_MS = 900_000;

/** Asks for a look at one delivery. It may repeat or be lost, because the table says what to do. */
export interface DeliveryNotice {
  workspace: string;
  delivery: string;
  /** A notice of an earlier round is out of date. */
  round: number;
}

export type OutboxMessage = Pick<Message, 'id' | 'receiptHandle' | 'body'>;

export function parseNotice(body: string): DeliveryNotice {
  return assertReadable(JSON.parse(body));
}

/** A standard queue: deliveries have no order, and a FIFO queue cannot delay one message. */
export class OutboxQueue {
  readonly #client: SQSClient;
  readonly #url: string | undefined;

  constructor(client: SQSClient, url: string | undefined) {
    this.#client = client;
    this.#url = url;
  }

  async send(notice: DeliveryNotice, delayMs = 0): Promise<void> {
    if (!this.#url) throw new Error('SUBTHREAD_OUTBOX_URL is not set');
    await this.#client.send(
      new SendMessageCommand({
        QueueUrl: this.#url,
        MessageBody: JSON.stringify({ v: 1, ...notice }),
        DelaySeconds: Math.ceil(delayMs / 1000),
      }),
    );
  }

  /** It does not wait for a message, so that an invocation can end as soon as its deliveries have. */
  async receive({ most, hideSeconds }: { most: number; hideSeconds: number }): Promise<OutboxMessage[]> {
    const input = {
      QueueUrl: this.#url,
      MaxNumberOfMessages: most,
      WaitTimeSeconds: 0,
      VisibilityTimeout: hideSeconds,
    };
    const { Messages = [] } = await this.#client.send(new ReceiveMessageCommand(input));
    return Messages.map(({ MessageId, ReceiptHandle, Body }) => ({
      id: MessageId as string,
      receiptHandle: ReceiptHandle as string,
      body: Body as string,
    }));
  }

  async delete(receiptHandle: string): Promise<void> {
    await this.#client.send(new DeleteMessageCommand({ QueueUrl: this.#url, ReceiptHandle: receiptHandle }));
  }
}
