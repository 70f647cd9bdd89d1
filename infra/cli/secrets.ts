import { SecretName } from '../../shared/contract/secrets.ts';
import type { Environment } from '../../shared/runtime/settings.ts';
import { StartError } from '../local/start-error.ts';
import { readText } from './files.ts';

const FORMS = 'write NAME, NAME=env:VARIABLE or NAME=file:PATH';

/**
 * Reads each `--secret` from the environment or a file. A value on the command line would show in the list of
 * processes and the shell's history, so it is refused, and no message here repeats what followed the name.
 */
export async function readSecrets(flags: string[] = [], env: Environment): Promise<Record<string, string> | undefined> {
  const secrets = new Map<string, string>();
  for (const flag of flags) {
    const [, name = '', kind = 'env', source = name] = /^([^=]*)(?:=(env|file):(.+))?$/s.exec(flag) ?? [];
    if (!SecretName.safeParse(name).success) throw new StartError(`--secret takes no value itself; ${FORMS}.`);
    if (secrets.has(name)) throw new StartError(`--secret ${name} stands twice; remove one.`);
    const value = kind === 'file' ? (await readText(source)).replace(/[\r\n]+$/, '') : env[source];
    if (typeof value !== 'string' || !value) {
      throw new StartError(
        `--secret ${name}: its ${kind === 'file' ? 'file is empty' : 'variable is not set'}; ${FORMS}.`,
      );
    }
    secrets.set(name, value);
  }
  return secrets.size > 0 ? Object.fromEntries(secrets) : undefined;
}
