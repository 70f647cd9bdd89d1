import { parseJson } from '../../shared/contract/json.ts';
import { StartError } from '../local/start-error.ts';
import { readText } from './files.ts';

/** The JSON Schema in the file that `--output-schema` names. The service checks the rest. */
export async function readOutputSchema(path: string | undefined): Promise<Record<string, unknown> | undefined> {
  if (path === undefined) return undefined;
  const text = await readText(path);
  try {
    return parseJson<Record<string, unknown>>(text);
  } catch (error) {
    throw new StartError(`--output-schema: ${path} is not JSON (${(error as Error).message}).`);
  }
}
