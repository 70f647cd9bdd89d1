// `node test/released/template.ts CHECKOUT` keeps what a built release's construct deploys with no props, in
// test/fixtures/release-<version>/template.json. Like the other fixtures of a release, it is never made again.
import { readFile, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { App, Stack } from 'aws-cdk-lib';
import { Template } from 'aws-cdk-lib/assertions';

const checkout = resolve(process.argv[2]);
const { version } = JSON.parse(await readFile(join(checkout, 'package.json'), 'utf8'));
const { Subthread } = await import(pathToFileURL(join(checkout, 'infra/aws/index.ts')).href);

const stack = new Stack(new App(), 'Company');
new Subthread(stack, 'Agents');
const rows = Object.entries(Template.fromStack(stack).toJSON().Resources).map(
  ([id, resource]) => `${JSON.stringify(id)}: ${JSON.stringify(resource)}`,
);
const file = join(import.meta.dirname, `../fixtures/release-${version}/template.json`);
await writeFile(file, `{"Outputs": {}, "Resources": {\n${rows.join(',\n')}\n}}\n`, { flag: 'wx' });
