import { SubthreadError } from '../../../shared/client/index.ts';
import { CONNECTION_FLAGS, CONNECTION_USAGE, connect } from '../connect.ts';
import { readArguments, required } from '../flags.ts';
import { count, describeSecret } from '../text.ts';
import { readDeclared } from './declared.ts';
import { type Change, plan, type Step } from './plan.ts';
import { readSource, type Source } from './source.ts';
import { planWebhooks } from './webhooks.ts';

export const usage = `Usage: subthread apply FILE [options]

Makes the agents, attachments and webhooks of a YAML or JSON file ("-" is standard input). It never deletes an agent
or a webhook.

  agents:
    researcher:
      instructions: Answer with sources.
    planner:
      attachments:
        research: { target: researcher, description: Finds facts., sessionMode: shared }
  webhooks:
    app: { url: https://app.example.com/hooks }

  --dry-run         Check the file and show what would change
  --prune           Detach what the file's agents have attached and the file does not list
${CONNECTION_USAGE}`;

function describe({ action, kind, id, fields, secret }: Change): string {
  const line = `${action.padEnd(10)}${kind.padEnd(11)}${id}${fields.length > 0 ? ` (${fields.join(', ')})` : ''}`;
  return secret ? `${line}\n${describeSecret(secret)}` : line;
}

/** The service's own refusals start with the field at fault, which leads to its line. */
function locate(error: unknown, source: Source, { path }: Step): unknown {
  if (!(error instanceof SubthreadError) || ![400, 409, 413].includes(error.status ?? 0)) return error;
  const [whole = '', field = ''] = /^([\w.[\]]+): /.exec(error.detail) ?? [];
  const steps = (field.match(/\w+/g) ?? []).map((step) => (/^\d+$/.test(step) ? Number(step) : step));
  const inner = ['body', 'agent', 'attachment'].includes(field) ? [] : steps;
  return source.refuse([{ path: [...path, ...inner], text: error.detail.slice(whole.length) }]);
}

export async function run(args: string[]): Promise<void> {
  const off = { type: 'boolean', default: false } as const;
  const { flags, words } = readArguments(args, { ...CONNECTION_FLAGS, 'dry-run': off, prune: off }, 1);
  const dryRun = flags['dry-run'];
  const source = await readSource(required(words[0], 'FILE'));
  const declared = readDeclared(source, process.env);
  const client = connect(flags);
  const steps = [
    ...(await plan(client, source, declared.agents, flags)),
    ...(await planWebhooks(client, declared.webhooks)),
  ];

  for (const step of steps) {
    if (!dryRun && step.change.action !== 'unchanged') {
      await step.write().catch((error) => Promise.reject(locate(error, source, step)));
    }
    if (!flags.json) console.log(describe(step.change));
  }
  const changes = steps.map(({ change }) => change);
  const total = count(changes.filter(({ action }) => action !== 'unchanged').length, 'change');
  if (flags.json) console.log(JSON.stringify({ dryRun, changes }));
  else console.log(dryRun ? `${total} to make. Nothing was written.` : `${total} made.`);
}
