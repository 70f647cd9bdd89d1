import { use, useEffect, useId, useRef, useState, useSyncExternalStore } from 'react';
import { AccessContext } from '../app/access.ts';
import { createValue } from '../app/value.ts';
import { toast } from '../ui/toasts.tsx';
import { explain, useWords } from '../words/index.ts';
import { type Attempt, attempt } from './attempt.ts';
import { Conflict } from './errors.ts';

export interface SubmitOptions<Input, Result> {
  /** What is being changed. A form that is closed and opened again finds its submission by this. */
  name?: string;
  /** Heads the message of a failure that comes when the form has gone. */
  title: string;
  /** Discarded after a success. */
  draft?: { settle(): void };
  /** Must be safe to repeat. */
  send(attempt: Attempt, input: Input): Promise<Result>;
  /** `here`: the form is still on show. If it is not, the user is elsewhere, and must be told but not moved. */
  done?(result: Result, here: boolean): unknown;
  /** Failures are toasts, as there is no form to show them in. */
  toasts?: boolean;
}

export interface Submission<Input = void> {
  submit(input: Input): void;
  busy: boolean;
  error: Error | undefined;
  reset(): void;
}

/** A form that is on show. */
interface Shown {
  name: string;
  done?(result: unknown, here: boolean): unknown;
  fail(error: Error): void;
}

const underWay = createValue<string[]>([]);
const shown = new Set<{ current: Shown }>();

export function isAnyUnderWay(): boolean {
  return underWay.get().length > 0;
}

/** The one way to write: one press at a time, repeated after a lost answer, with its outcome shown where the user is. */
export function useSubmit<Input = void, Result = unknown>(options: SubmitOptions<Input, Result>): Submission<Input> {
  const t = useWords();
  const unnamed = useId();
  const name = `${use(AccessContext)?.place} ${options.name ?? unnamed}`;
  const busy = useSyncExternalStore(underWay.subscribe, () => underWay.get().includes(name));
  const [failure, setFailure] = useState<{ name: string; error: Error }>();
  const error = failure?.name === name ? failure.error : undefined;

  const latest: Shown = { name, done: options.done, fail: (error) => setFailure({ name, error }) };
  const form = useRef(latest);
  useEffect(() => {
    form.current = latest;
    shown.add(form);
    return () => void shown.delete(form);
  });
  const onShow = (): Shown | undefined =>
    [form, ...shown].find((other) => shown.has(other) && other.current.name === name)?.current;

  async function submit(input: Input): Promise<void> {
    if (underWay.get().includes(name)) return;
    underWay.set([...underWay.get(), name]);
    setFailure(undefined);
    const from = location.hash;
    const replaces = error instanceof Conflict ? error.etag : undefined;
    try {
      const result = await attempt(name, (tried) => options.send({ ...tried, replaces }, input));
      const here = onShow();
      options.draft?.settle();
      (here ?? latest).done?.(result, here !== undefined);
    } catch (thrown) {
      const here = options.toasts ? undefined : onShow();
      if (here) here.fail(thrown as Error);
      else toast(t.problems.about(options.title, explain(t, thrown as Error)), 'danger', from);
    } finally {
      underWay.set(underWay.get().filter((other) => other !== name));
    }
  }

  return { submit, busy, error, reset: () => setFailure(undefined) };
}
