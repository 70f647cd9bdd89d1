import {
  type ComponentProps,
  createContext,
  type ReactNode,
  type SubmitEvent,
  use,
  useLayoutEffect,
  useRef,
  useState,
} from 'react';
import { type Fault, SubthreadError } from '../../../../shared/client/index.ts';
import { isBlank } from '../../../../shared/contract/text.ts';
import { ErrorNotice, Notice } from '../ui/states.tsx';
import { explainFault } from '../words/explain.ts';
import { useWords, type Words } from '../words/index.ts';
import { FieldError } from './errors.ts';

type Control = HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement;
type Mistake = Fault | FieldError;

interface Found {
  /** By the `name` of the field that shows it. */
  beside: Map<string, Mistake>;
  /** An error that no field can show in full. */
  other?: Error;
}

const FoundContext = createContext<Found>({ beside: new Map() });

function controlsOf(form: HTMLFormElement | null): Control[] {
  return [...(form?.querySelectorAll<Control>(':is(input, textarea, select)[name]') ?? [])];
}

/** What the browser's own checks find. Its messages would be in the browser's language, and not the console's. */
function faultOf(control: Control): Omit<Fault, 'path'> | undefined {
  const { validity, value, required } = control;
  const bound = (name: string): number => Number(control.getAttribute(name));
  if (!control.willValidate) return undefined;
  if (validity.badInput) return { code: 'wrong_type', values: { expected: 'number' } };
  if (required && isBlank(value)) return { code: 'required', values: {} };
  if (validity.rangeOverflow) return { code: 'too_high', values: { max: bound('max') } };
  if (validity.rangeUnderflow) return { code: 'too_low', values: { min: bound('min') } };
  if (validity.stepMismatch) return { code: 'wrong_type', values: { expected: 'int' } };
  if (validity.typeMismatch) return { code: 'wrong_format', values: { format: control.type } };
  return validity.patternMismatch ? { code: 'wrong_format', values: { format: 'regex' } } : undefined;
}

/** A field's `name` is its path in the request without the indexes, and it shows the faults at or under that path. */
function place(error: Error | undefined, controls: Control[]): Found {
  const faults = error instanceof SubthreadError ? error.faults : [];
  const mistakes = error instanceof FieldError ? [error] : faults;
  const fields = mistakes.map((mistake) => {
    const path = 'field' in mistake ? mistake.field : mistake.path.filter((key) => typeof key === 'string').join('.');
    return [controls.find(({ name }) => `${path}.`.startsWith(`${name}.`))?.name, mistake] as const;
  });
  const placed = fields.filter((pair): pair is [string, Mistake] => pair[0] !== undefined);
  const whole = placed.length > 0 && placed.length === mistakes.length;
  return { beside: new Map(placed.toReversed()), other: whole ? undefined : error };
}

interface Props extends Omit<ComponentProps<'form'>, 'onSubmit'> {
  submission: { error: Error | undefined };
  /** Called once the fields have passed their own checks. */
  onSubmit(): void;
}

/** Shows each fault beside its field, and takes the focus to the first. `FormError` shows the rest. */
export function Form({ submission: { error }, onSubmit, children, ...rest }: Props): ReactNode {
  const ref = useRef<HTMLFormElement>(null);
  const [found, setFound] = useState<Found>({ beside: new Map() });
  const [focus, setFocus] = useState<{ control?: Control }>({});

  function show(next: Found): void {
    setFound(next);
    setFocus({ control: controlsOf(ref.current).find(({ name }) => next.beside.has(name)) });
  }
  // biome-ignore lint/correctness/useExhaustiveDependencies: only a new error is shown anew
  useLayoutEffect(() => show(place(error, controlsOf(ref.current))), [error]);
  useLayoutEffect(() => {
    focus.control?.closest('details')?.setAttribute('open', '');
    focus.control?.focus();
    focus.control?.parentElement?.scrollIntoView({ block: 'nearest' });
  }, [focus]);

  function submit(event: SubmitEvent): void {
    event.preventDefault();
    // React would pass it on to a form that this one's dialog is rendered in.
    event.stopPropagation();
    const faults = controlsOf(ref.current).flatMap((control): [string, Fault][] => {
      const fault = faultOf(control);
      return fault ? [[control.name, { ...fault, path: [] }]] : [];
    });
    if (faults.length > 0) show({ beside: new Map(faults) });
    else onSubmit();
  }
  function forget(name: string): void {
    if (!found.beside.has(name)) return;
    setFound({ ...found, beside: new Map([...found.beside].filter(([other]) => other !== name)) });
  }

  return (
    <form
      autoComplete="off"
      {...rest}
      ref={ref}
      noValidate
      onSubmit={submit}
      onChange={({ target }) => forget(target.name)}
    >
      <FoundContext value={found}>{children}</FoundContext>
    </form>
  );
}

function explainMistake(t: Words, mistake: Mistake, name: string, rule?: string): string {
  if ('field' in mistake) return mistake.message;
  const text = (mistake.code === 'wrong_format' && rule) || explainFault(t, mistake);
  // Such as the name of one header among several.
  const [part] = mistake.path.filter((key) => typeof key === 'string').slice(name.split('.').length);
  return part ? t.problems.about(part, text) : text;
}

/** What is wrong with the field of this name. `rule` says how it must be written. */
export function useFieldError(name: string | undefined, rule?: string): string | undefined {
  const t = useWords();
  const mistake = use(FoundContext).beside.get(name ?? '');
  return name && mistake && explainMistake(t, mistake, name, rule);
}

export function FormError(): ReactNode {
  return <ErrorNotice error={use(FoundContext).other} />;
}

/** Says that a reload has emptied a field that is never stored. */
export function LostNotice({ draft }: { draft?: { lost: string[] } }): ReactNode {
  const t = useWords();
  return draft?.lost.includes('headers') && <Notice tone="warning">{t.drafts.headersLost}</Notice>;
}
