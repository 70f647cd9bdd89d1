import { App, Stack } from 'aws-cdk-lib';
import { Template } from 'aws-cdk-lib/assertions';
import { Subthread } from '../../infra/aws/index.ts';
import { createRouter } from '../../shared/http/router.ts';
import { buildFunctions, readTemplate } from './template.ts';

/** The construct with no props, and no feature flags: it must not depend on those of the app that holds it. */
export async function defaultTemplate() {
  await buildFunctions();
  const stack = new Stack(new App(), 'Company');
  new Subthread(stack, 'Agents');
  return readTemplate(Template.fromStack(stack).toJSON(), 'Agents');
}

/** The gateway's method that a request for the route would reach. A named one outranks ANY. */
export function methodOf({ method, path }, methods) {
  const ranked = methods.toSorted((a, b) => Number(a.HttpMethod === 'ANY') - Number(b.HttpMethod === 'ANY'));
  const find = createRouter(ranked.map((each) => ({ ...each, method: each.HttpMethod.replace('ANY', method) })));
  return find(method, path.replace(/\{\w+\}/g, 'x'))?.route;
}
