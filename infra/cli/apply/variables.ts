/** `${NAME}` in an apply file. */
import { isJsonObject } from '../../../shared/contract/json.ts';
import type { Environment } from '../../../shared/runtime/settings.ts';
import type { Path } from './source.ts';

const VARIABLE = /\$(\$?)\{(\w+)\}/g;
/** Only these take variables. Instructions and schemas often hold `${…}` of their own. */
const TAKES_VARIABLES = /^(url|model|fallbackModels\.\d+|(endpoint|tools\.\d+)\.(url|headers\..+))$/;
const MAY_HAVE_HEADERS = /^(endpoint|tools\.\d+)$/;

/** A variable that has no value. */
export interface Unset {
  name: string;
  field: Path;
  /** Its field was left out, so that the stored headers are kept. */
  keepsStored?: true;
}

/** Text that expands to `text` itself. */
export function escapeVariables(text: string): string {
  return text.replace(/\$\{\w+\}/g, '$$$&');
}

/** An agent's or a webhook's fields, with their variables filled in. */
export function expandVariables(fields: unknown, env: Environment): { value: unknown; unset: Unset[] } {
  const unset: Unset[] = [];
  const lookUp = (name: string): string | undefined => (Object.hasOwn(env, name) && env[name]) || undefined;

  /** The variables of a tool that lists its `headerNames`, if each of its headers is one variable and none is set. */
  function standIns({ headers, headerNames }: Record<string, unknown>): string[] {
    const names = Object.values(Object(headers)).map((value) => /^\$\{(\w+)\}$/.exec(String(value))?.[1] ?? '');
    const isListed = (header: string): boolean => Array.isArray(headerNames) && headerNames.includes(header);
    return Object.keys(Object(headers)).every(isListed) && names.every((name) => name && !lookUp(name)) ? names : [];
  }

  function expand(value: unknown, field: Path): unknown {
    if (Array.isArray(value)) return value.map((item, index) => expand(item, [...field, index]));
    if (isJsonObject(value)) {
      const names = MAY_HAVE_HEADERS.test(field.join('.')) ? standIns({ ...value }) : [];
      for (const name of names) unset.push({ name, field: [...field, 'headers'], keepsStored: true });
      const entries = Object.entries(value).filter(([key]) => key !== 'headers' || names.length === 0);
      return Object.fromEntries(entries.map(([key, item]) => [key, expand(item, [...field, key])]));
    }
    if (typeof value !== 'string' || !TAKES_VARIABLES.test(field.join('.'))) return value;
    return value.replace(VARIABLE, (whole, escaped, name) => {
      if (escaped) return whole.slice(1);
      if (!lookUp(name)) unset.push({ name, field });
      return lookUp(name) ?? whole;
    });
  }

  return { value: expand(fields, []), unset };
}
