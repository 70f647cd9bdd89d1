import { App, aws_lambda as lambda, Stack } from 'aws-cdk-lib';
import { Template } from 'aws-cdk-lib/assertions';
import { beforeAll, expect, test } from 'vitest';
import { FUNCTION_NAMES } from '../../infra/aws/bundles.ts';
import { checkProps } from '../../infra/aws/config.ts';
import { Subthread } from '../../infra/aws/index.ts';
import { readSettings } from '../../shared/runtime/settings.ts';
import { buildFunctions, type Reader, readTemplate } from './template.ts';

const ALIAS = 'arn:aws:lambda:eu-west-1:111122223333:function:search:live';

const stack = new Stack(new App(), 'Shop');
const search = lambda.Function.fromFunctionArn(stack, 'Search', ALIAS);
let template: Reader;
let ordersArn: string;

beforeAll(async () => {
  await buildFunctions();
  const orders = new lambda.Function(stack, 'Orders', {
    runtime: lambda.Runtime.NODEJS_24_X,
    handler: 'index.handler',
    code: lambda.Code.fromInline('exports.handler = async () => [];'),
  });
  const { url } = new Subthread(stack, 'Agents', {
    toolFunctions: { orders, search: { function: search, workspaces: ['acme', 'beta'] } },
  });
  // `fromStack` refuses a template whose resources refer to each other in a cycle.
  orders.addEnvironment('SUBTHREAD_URL', url);
  const json = Template.fromStack(stack).toJSON();
  template = readTemplate(json, 'Agents');
  ordersArn = readTemplate(json).one('Lambda::Function', 'Orders').arn;
}, 120_000);

test('only the worker may invoke, and exactly the listed functions', () => {
  const invokes = FUNCTION_NAMES.flatMap((name) =>
    template.allowed(name).flatMap((grant) => (grant.startsWith('lambda:') ? `${name} ${grant}` : [])),
  );
  expect(invokes.sort()).toEqual([ordersArn, ALIAS].map((arn) => `worker lambda:InvokeFunction ${arn}`).sort());
});

test('the api learns who may use each function, and the worker also where it is', () => {
  const read = (name: string) => readSettings(template.lambda(name).Environment.Variables).toolFunctions;
  const listed = [
    { name: 'orders', workspaces: ['default'] },
    { name: 'search', workspaces: ['acme', 'beta'] },
  ];
  expect(read('api')).toEqual(listed);
  expect(read('worker')).toEqual([ordersArn, ALIAS].map((target, index) => ({ ...listed[index], target })));
});

test.each([
  [{ 'a,b': search }, /^toolFunctions\.a,b: use names of/],
  [{ a: ALIAS }, /^toolFunctions\.a\.function: pass an IFunction/],
  [{ a: { function: search, workspaces: [] } }, /is empty/],
  [{ a: { function: search, workspace: 'acme' } }, /workspace/],
  [{ a: { function: search, workspaces: ['Acme Inc'] } }, /use the id of a workspace/],
  [Object.fromEntries(Array.from({ length: 20 }, (_, n) => [`f${n}`, search])), /4 KB of variables/],
])('a wrong toolFunctions is refused, case %#', (toolFunctions, cause) => {
  expect(() => checkProps({ toolFunctions })).toThrow(cause);
});
