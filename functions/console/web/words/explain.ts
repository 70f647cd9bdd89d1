import { type Fault, SubthreadError } from '../../../../shared/client/index.ts';
import { Conflict, Unconfirmed } from '../forms/errors.ts';
import type { en } from './en.ts';

type Words = typeof en;

function lookUp<Text>(texts: Record<string, Text>, code: unknown): Text | undefined {
  return Object.hasOwn(texts, String(code)) ? texts[String(code)] : undefined;
}

export function explainFault(t: Words, { code, values }: Fault): string {
  const say = lookUp<(values: never) => string>(t.faults, code) ?? t.faults.invalid;
  return say(values as never);
}

/** Any error, in the reader's language. A code from a later release gets what its status says. */
export function explain(t: Words, error: Error): string {
  if (error instanceof Unconfirmed) return t.problems.unconfirmed;
  if (error instanceof Conflict) return t.problems.conflict;
  if (!(error instanceof SubthreadError)) return error.message;
  const faults = error.faults.map((fault) => {
    const label = fault.path.map((key) => lookUp(t.problems.fields, key)).findLast(Boolean);
    return t.problems.about(label ?? fault.path.join('.'), explainFault(t, fault));
  });
  if (faults.length > 0) return [...new Set(faults)].join(' ');
  const { code, status = 0 } = error;
  const byStatus = status >= 500 ? t.errors.internal_error : lookUp(t.problems.statuses, status);
  return lookUp(t.errors, code) ?? `${byStatus ?? t.problems.refused} (${code})`;
}
