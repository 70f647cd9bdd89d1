import { App, Stack } from 'aws-cdk-lib';
import { Template } from 'aws-cdk-lib/assertions';
import { Subthread } from '../../../infra/aws/index.ts';
import { buildFunctions, readTemplate } from '../../infra/template.ts';
import { sum } from '../capacity/size.ts';
import { markdownTable, show } from '../report/figure.ts';
import { MONTHLY_PRICE, PRICE, type Units } from '../report/prices.ts';

const MINUTES = 30 * 24 * 60;
/** Not measured: Lambda keeps five long polls of 20 s open on each of the two queues. */
const RECEIVES_A_MINUTE = 2 * 5 * 3;
/** Not measured: 200 ms at 512 MB. */
const PASS_GB_SECONDS = 0.1;

/** The bill of a month without a request, for the construct's defaults and a janitor's pass that finds nothing. */
export async function idleMonth(pass: Units): Promise<string> {
  await buildFunctions();
  const stack = new Stack(new App(), 'Bench');
  new Subthread(stack, 'Agents');
  const { all } = readTemplate(Template.fromStack(stack).toJSON());
  // An alarm on an expression is billed for each metric in it.
  const metrics = sum(
    all('CloudWatch::Alarm').map(({ Metrics }) => Metrics?.filter((one) => one.MetricStat).length ?? 1),
  );

  const lines: [string, number, number][] = [
    ['Secrets', all('SecretsManager::Secret').length, MONTHLY_PRICE.secret],
    ['Metrics that alarms watch', metrics, MONTHLY_PRICE.alarmMetric],
    ['Dashboards', all('CloudWatch::Dashboard').length, MONTHLY_PRICE.dashboard],
    ["The janitor's read units", MINUTES * pass.read, PRICE.readUnit / 1e6],
    [
      "The janitor's invocations (time assumed)",
      MINUTES,
      (PRICE.lambdaRequest + PASS_GB_SECONDS * PRICE.lambdaGbSecond) / 1e6,
    ],
    ['Receives on the empty queues (assumed)', MINUTES * RECEIVES_A_MINUTE, PRICE.fifoRequest / 1e6],
  ];
  const total = sum(lines.map(([, count, price]) => count * price));
  const rows = lines.map(([name, count, price]) => [name, show(count), `$${(count * price).toFixed(2)}`]);
  return markdownTable(['', 'A month', 'Cost'], [...rows, ['**Total**', '', `**$${total.toFixed(2)}**`]]);
}
