import { beforeAll, describe, expect, test } from 'vitest';
import { ROUTES } from '../../shared/contract/routes.ts';
import released from '../fixtures/release-0.1.0/template.json' with { type: 'json' };
import { defaultTemplate, methodOf } from './default-template.ts';
import { type Reader, readTemplate } from './template.ts';

let template: Reader;

beforeAll(async () => {
  template = await defaultTemplate();
});

describe("updating the last release's stack", () => {
  const before = readTemplate(released, 'Agents');

  /** The properties whose change makes CloudFormation replace a resource, or that would give a secret a new value. */
  const FIXED = {
    'DynamoDB::Table': ['TableName', 'KeySchema', 'LocalSecondaryIndexes', 'ImportSourceSpecification'],
    'S3::Bucket': ['BucketName'],
    'SQS::Queue': ['QueueName', 'FifoQueue'],
    'SecretsManager::Secret': ['Name', 'GenerateSecretString', 'SecretString'],
    'Logs::LogGroup': ['LogGroupName'],
    'SNS::Topic': ['TopicName', 'FifoTopic'],
    'ApiGateway::RestApi': [],
    'ApiGateway::Stage': ['StageName', 'RestApiId'],
  };

  test.each(Object.entries(FIXED))('replaces no %s', (type, properties) => {
    const fixedOf = (resource) => ['id', 'DeletionPolicy', ...properties].map((name) => resource[name]);
    expect(before.all(type)).not.toEqual([]);
    expect(template.all(type).map(fixedOf)).toEqual(expect.arrayContaining(before.all(type).map(fixedOf)));
  });

  test('keeps each index as it is, and adds at most one, which is all that one update may', () => {
    const [old, now] = [before, template].map((each) => each.one('DynamoDB::Table').GlobalSecondaryIndexes);
    expect(now).toEqual(expect.arrayContaining(old));
    expect(now.length - old.length).toBeLessThanOrEqual(1);
  });

  // CloudFormation makes the new resources before it deletes the old ones, so for a while both exist.
  test.each([
    ['ApiGateway::Resource', ({ ParentId, PathPart }) => [ParentId, PathPart.startsWith('{') || PathPart]],
    ['ApiGateway::Method', ({ ResourceId, HttpMethod }) => [ResourceId, HttpMethod]],
    ['Lambda::EventSourceMapping', ({ FunctionName, EventSourceArn }) => [FunctionName, EventSourceArn]],
  ])('makes no %s in the place of one that is still there', (type, placeOf) => {
    const both = new Map([...before.all(type), ...template.all(type)].map((each) => [each.id, placeOf(each).join()]));
    expect([...both.values()]).toEqual([...new Set(both.values())]);
  });

  test('leaves no route in the shadow of an old path, which the stage keeps until the next update', () => {
    const both = new Map([...before.methods(), ...template.methods()].map((each) => [each.id, each]));
    for (const route of Object.values(ROUTES)) {
      expect(methodOf(route, [...both.values()])?.Integration.Uri, route.path).toContain(
        template.lambda(route.via).arn,
      );
    }
  });
});
