import { DynamoDBClient, type DynamoDBClientConfig } from '@aws-sdk/client-dynamodb';
import type { EventBridgeClient } from '@aws-sdk/client-eventbridge';
import type { LambdaClient } from '@aws-sdk/client-lambda';
import type { S3Client, S3ClientConfig } from '@aws-sdk/client-s3';
import type { SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { SQSClient } from '@aws-sdk/client-sqs';
import { once } from './once.ts';
import type { Settings } from './settings.ts';

/** All but DynamoDB and SQS load on first use: most requests need none of them. */
export interface Clients {
  dynamodb: DynamoDBClient;
  sqs: SQSClient;
  s3(): Promise<S3Client>;
  /** Signs requests for others to send, and sends none. `baseUrl` is where they reached the service. */
  s3Signer(baseUrl?: string): Promise<S3Client>;
  secrets(): Promise<SecretsManagerClient>;
  lambda(): Promise<LambdaClient>;
  events(): Promise<EventBridgeClient>;
}

/** By default the SDK would sign the checksum of an empty body into an upload URL, and S3 would refuse every file. */
export async function createS3Signer(
  config: Pick<S3ClientConfig, 'region' | 'credentials' | 'endpoint'>,
): Promise<S3Client> {
  const { S3Client } = await import('@aws-sdk/client-s3');
  return new S3Client({
    ...config,
    forcePathStyle: config.endpoint !== undefined,
    requestChecksumCalculation: 'WHEN_REQUIRED',
    responseChecksumValidation: 'WHEN_REQUIRED',
  });
}

export function createClients(settings: Settings, credentials?: DynamoDBClientConfig['credentials']): Clients {
  const { region, endpoints } = settings;
  // Without timeouts, one dead connection would hold a function until it is killed.
  // The first also counts the wait for a free socket, which a burst of requests makes long.
  const requestHandler = { connectionTimeout: 10_000, requestTimeout: 20_000, throwOnRequestTimeout: true };
  const common = { region, credentials, requestHandler, maxAttempts: 5 };
  return {
    dynamodb: new DynamoDBClient({ ...common, endpoint: endpoints.dynamodb }),
    sqs: new SQSClient({ ...common, endpoint: endpoints.sqs, useQueueUrlAsEndpoint: false }),
    s3: once(async () => {
      const { S3Client } = await import('@aws-sdk/client-s3');
      return new S3Client({ ...common, endpoint: endpoints.s3, forcePathStyle: endpoints.s3 !== undefined });
    }),
    s3Signer: once(() => createS3Signer({ region, credentials, endpoint: endpoints.s3 })),
    lambda: once(async () => {
      const { LambdaClient } = await import('@aws-sdk/client-lambda');
      // A retry could run a tool twice, and each call brings its own time limit. No call waits for another's socket.
      const agent = { maxSockets: Number.POSITIVE_INFINITY };
      const patient = { connectionTimeout: requestHandler.connectionTimeout, httpAgent: agent, httpsAgent: agent };
      return new LambdaClient({ ...common, endpoint: endpoints.lambda, maxAttempts: 1, requestHandler: patient });
    }),
    events: once(async () => {
      const { EventBridgeClient } = await import('@aws-sdk/client-eventbridge');
      return new EventBridgeClient({ ...common, endpoint: endpoints.events });
    }),
    secrets: once(async () => {
      const { SecretsManagerClient } = await import('@aws-sdk/client-secrets-manager');
      return new SecretsManagerClient(common);
    }),
  };
}
