import { createServer, request as forward, type IncomingMessage } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { listen } from '../../infra/local/loopback.ts';
import type { Settings } from '../../shared/runtime/settings.ts';
import type { Json, Reader } from '../infra/template.ts';

/** What IAM would be asked about a request, in the words of `Reader.allowed`. */
function permissionFor(template: Reader, service: string, request: IncomingMessage, input: Json): string {
  if (service === 's3') {
    const { arn } = template.one('S3::Bucket');
    const query = new URL(request.url, 'http://s3').searchParams;
    if (query.has('list-type')) return `s3:ListBucket ${arn}`;
    const action = { GET: 'GetObject', HEAD: 'GetObject', PUT: 'PutObject' }[request.method] ?? 'DeleteObject';
    return `s3:${action} ${arn}/*`;
  }
  const resource = {
    dynamodb: template.one('DynamoDB::Table').arn + (input.IndexName ? `/index/${input.IndexName}` : ''),
    sqs: template.one('SQS::Queue', input.QueueUrl?.endsWith('-outbox') ? 'Outbox' : 'Queue').arn,
    secretsmanager: input.SecretId,
  }[service];
  return `${service}:${String(request.headers['x-amz-target']).split('.')[1]} ${resource}`;
}

/**
 * One endpoint for DynamoDB, SQS, S3 and Secrets Manager, which notes the permission that each call would need.
 * A function is known by its access key id. Secrets are served here; the rest goes on to the emulators.
 */
export async function startAccount(
  template: Reader,
  emulators: Settings['endpoints'],
  secrets: Record<string, string>,
) {
  const needed: Record<string, Set<string>> = {};
  const server = createServer(async (request, response) => {
    const { method, url, headers } = request;
    // A signed URL is used with the permissions of the function that signed it.
    const [caller, , , service] = /Credential=([^,&]+)/
      .exec(headers.authorization ?? decodeURIComponent(url))[1]
      .split('/');
    const body = await buffer(request);
    const input = service === 's3' ? {} : JSON.parse(body.toString());
    needed[caller] = (needed[caller] ?? new Set()).add(permissionFor(template, service, request, input));

    if (service === 'secretsmanager') {
      response.end(JSON.stringify({ SecretString: secrets[input.SecretId] }));
      return;
    }
    forward(emulators[service] + url, { method, headers }, (answer) => {
      answer.pipe(response.writeHead(answer.statusCode, answer.headers));
    })
      .on('error', (error) => response.destroy(error))
      .end(body);
  });
  return { ...(await listen(server, { port: 0 })), needed };
}
