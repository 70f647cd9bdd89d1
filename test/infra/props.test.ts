import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { App, Fn, RemovalPolicy, Stack } from 'aws-cdk-lib';
import { describe, expect, test } from 'vitest';
import { checkProps } from '../../infra/aws/config.ts';
import { propsFromContext, readContext } from '../../infra/aws/context.ts';
import { Subthread } from '../../infra/aws/index.ts';
import { type Json, ROOT } from './template.ts';

const newStack = () => new Stack(new App(), 'Company');
const fromContext = (context: Json) => checkProps(propsFromContext(newStack(), readContext(context)));

describe('props', () => {
  test.each<[Json, RegExp]>([
    [{ modle: 'offline/echo' }, /^props: .*"modle"/],
    [{ model: 'claude' }, /^model: use "provider\/model"/],
    [{ model: 'google/gemini' }, /^model: use offline\/echo, bedrock/],
    [{ model: 'bedrock/arn:aws:bedrock:us-east-1::foundation-model/x' }, /^model: .*model or profile id/],
    [{ model: 'anthropic/large' }, /^model: .*not set up; set anthropicSecret$/],
    [{ model: 'openai/large' }, /^model: .*set openaiSecret or openaiBaseUrl$/],
    [{ model: 'bedrock/large', bedrock: false }, /^model: .*set bedrock to true$/],
    [{ model: 'bedrock/large', allowedModels: ['bedrock/small*'] }, /^model: .*not among allowedModels/],
    [{ allowedModels: [] }, /^allowedModels: is empty/],
    [{ allowedModels: ['bedrock/*.large'] }, /^allowedModels\.0: /],
    [{ allowedModels: ['anthropic/*'] }, /^allowedModels: .*set anthropicSecret$/],
    [{ openaiSecret: 'a key' }, /^openaiSecret: pass an ISecret$/],
    [{ openaiBaseUrl: 'models.internal/v1' }, /^openaiBaseUrl: use an http or https URL/],
    [{ openaiBaseUrl: 'https://me:password@example.com' }, /^openaiBaseUrl: .*no user or password/],
    [{ removalPolicy: RemovalPolicy.SNAPSHOT }, /^removalPolicy: .*"retain"/],
    [{ retentionDays: 0 }, /^retentionDays: /],
    [{ backupDays: 36 }, /^backupDays: .*1 to 35$/],
    [{ vpcSubnets: {} }, /^vpcSubnets: needs vpc/],
    [{ domain: { name: 'https://agents.example.com' } }, /^domain\.name: .*domain\.certificate: pass/],
    [{ toolHosts: ['https://crm.internal'] }, /^toolHosts\.0: .*no scheme/],
    [{ toolHosts: ['a.internal,b.internal'] }, /^toolHosts\.0: /],
    [{ toolHosts: Array(200).fill('crm.internal') }, /over 2000 characters together/],
    [{ browserOrigins: ['https://app.example.com/'] }, /^browserOrigins\.0: .*no path/],
    [{ browserOrigins: ['https://$app.example.com'] }, /^browserOrigins\.0: /],
    [{ browserOrigins: ['*', 'https://app.example.com'] }, /^browserOrigins: .*use it alone$/],
    [{ workerConcurrency: 1 }, /^workerConcurrency: use a whole number from 2 /],
    [{ workerConcurrency: 1_001, sessionsPerWorker: 1 }, /^workerConcurrency: .*raise sessionsPerWorker$/],
    [{ sessionsPerWorker: 251 }, /^sessionsPerWorker: .*1 to 250$/],
    [{ workerMemory: 128 }, /^workerMemory: .*512 to 10240$/],
    [{ throttleRate: 0 }, /^throttleRate: /],
    [{ rateLimit: 0.5 }, /^rateLimit: use a whole number/],
    [{ console: 'off' }, /^console: use true or false$/],
    [{ logRetention: 2 }, /^logRetention: /],
  ])('case %# is refused before anything is made: %j', (props, message) => {
    const stack = newStack();
    expect(() => new Subthread(stack, 'Agents', props)).toThrow(message);
    expect(stack.node.findChild('Agents').node.children).toEqual([]);
  });

  test('Bedrock is on only when asked for or named', () => {
    const given = [{}, { bedrock: true }, { model: 'bedrock/large' }, { allowedModels: ['bedrock/*'] }];
    expect(given.map((props) => checkProps(props).bedrock)).toEqual([false, true, true, true]);
  });

  test('values that are known only at deployment pass', () => {
    const host = Fn.importValue('Host');
    const props = { openaiBaseUrl: `http://${host}/v1`, toolHosts: [host], browserOrigins: [`https://${host}`] };
    expect(checkProps(props)).toMatchObject(props);
  });

  test('the reference names every prop', () => {
    const declared = readFileSync(join(ROOT, 'infra/aws/props.ts'), 'utf8').split('interface SubthreadProps')[1];
    const names = [...declared.matchAll(/readonly (\w+)\?/g)].map(([, name]) => name);
    const reference = readFileSync(join(ROOT, 'docs/reference/construct.md'), 'utf8');
    expect(names).toContain('model');
    expect(names.filter((name) => !reference.includes(`\`${name}\``))).toEqual([]);
  });
});

describe('context', () => {
  test("takes a flag's text and a file's JSON alike, and passes over the CDK's own keys", () => {
    const json = { toolHosts: ['a.internal', 'b.internal'], bedrock: true, accessLogs: false, backupDays: 7 };
    const flags = { toolHosts: 'a.internal, b.internal', bedrock: 'on', accessLogs: 'false', backupDays: '7' };
    expect(fromContext({ ...flags, 'cli-telemetry': false, '@aws-cdk/core:flag': true })).toMatchObject(json);
    expect(fromContext(json)).toMatchObject(json);
  });

  test('imports secrets, the key, the certificate and the topic', () => {
    const arn = (service: string, resource: string) => `arn:aws:${service}:eu-west-1:111122223333:${resource}`;
    const config = fromContext({
      anthropicSecret: arn('secretsmanager', 'secret:anthropic-AbC123'),
      openaiSecret: 'team/openai',
      encryptionKeyArn: arn('kms', 'key/abc'),
      alarmTopicArn: arn('sns', 'pager'),
      domainName: 'agents.example.com',
      certificateArn: arn('acm', 'certificate/abc'),
    });
    expect(config.anthropicSecret.secretFullArn).toBe(arn('secretsmanager', 'secret:anthropic-AbC123'));
    expect(config.openaiSecret.secretName).toBe('team/openai');
    expect(config.encryptionKey.keyArn).toBe(arn('kms', 'key/abc'));
    expect(config.alarmTopic.topicArn).toBe(arn('sns', 'pager'));
    expect(config.domain.certificate.certificateArn).toBe(arn('acm', 'certificate/abc'));
  });

  test.each<[Json, RegExp]>([
    [{ modle: 'offline/echo' }, /^context: no setting is called modle; use stackName, model, /],
    [{ workerConcurrency: 'many' }, /^workerConcurrency: use a whole number/],
    [{ bedrock: 'perhaps' }, /^bedrock: use true or false$/],
    [{ openaiSecret: 'sk-pasted' }, /^openaiSecret: .*never the key itself$/],
    [{ encryptionKeyArn: 'alias/data' }, /^encryptionKeyArn: use an ARN/],
    [{ domainName: 'agents.example.com' }, /^domainName: goes with certificateArn/],
    [{ stackName: 'my stack' }, /^stackName: /],
  ])('%j is refused', (context, message) => {
    expect(() => fromContext(context)).toThrow(message);
  });
});
