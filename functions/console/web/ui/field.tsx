import { type ComponentProps, type ReactNode, useId } from 'react';
import { useFieldError } from '../forms/form.tsx';
import { TONE_ICONS } from './tones.tsx';

interface Labelled {
  label: string;
  hint?: ReactNode;
  /** Its path in the request, without indexes. The faults at that path are shown beside it. */
  name?: string;
  /** Says how to write it, when it is written wrongly. */
  rule?: string;
}

type FieldProps<Tag extends 'input' | 'textarea' | 'select'> = ComponentProps<Tag> &
  Labelled & { onValue(value: string): void };

interface Links {
  id: string;
  name: string;
  'aria-describedby': string | undefined;
  'aria-invalid': true | undefined;
}

export function FieldMessage({ id, text }: { id?: string; text: string | undefined }): ReactNode {
  return (
    text && (
      <p className="field-error" id={id} role="alert">
        {TONE_ICONS.danger}
        {text}
      </p>
    )
  );
}

function Field({ label, hint, rule, name, children }: Labelled & { children(links: Links): ReactNode }): ReactNode {
  const id = useId();
  const error = useFieldError(name ?? id, rule);
  const described = [error && `${id}error`, hint && `${id}hint`].filter(Boolean).join(' ');
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {children({
        id,
        name: name ?? id,
        'aria-describedby': described || undefined,
        'aria-invalid': error ? true : undefined,
      })}
      <FieldMessage id={`${id}error`} text={error} />
      {hint && (
        <p className="hint" id={`${id}hint`}>
          {hint}
        </p>
      )}
    </div>
  );
}

export function TextField({ label, hint, rule, name, onValue, ...rest }: FieldProps<'input'>): ReactNode {
  return (
    <Field label={label} hint={hint} rule={rule} name={name}>
      {(links) => <input {...links} {...rest} onChange={({ target }) => onValue(target.value)} />}
    </Field>
  );
}

export function TextArea({ label, hint, rule, name, onValue, ...rest }: FieldProps<'textarea'>): ReactNode {
  return (
    <Field label={label} hint={hint} rule={rule} name={name}>
      {(links) => <textarea {...links} {...rest} onChange={({ target }) => onValue(target.value)} />}
    </Field>
  );
}

export function Select({ label, hint, rule, name, onValue, ...rest }: FieldProps<'select'>): ReactNode {
  return (
    <Field label={label} hint={hint} rule={rule} name={name}>
      {(links) => <select {...links} {...rest} onChange={({ target }) => onValue(target.value)} />}
    </Field>
  );
}

interface CheckProps extends Labelled, ComponentProps<'input'> {
  onValue(checked: boolean): void;
}

export function Check({ label, hint, onValue, ...rest }: CheckProps): ReactNode {
  return (
    <label className="check">
      <input type="checkbox" {...rest} onChange={({ target }) => onValue(target.checked)} />
      <span>
        {label}
        {hint && <span className="hint"> {hint}</span>}
      </span>
    </label>
  );
}

/** Checkboxes that share a label and a `name`. */
export function Checks({ label, hint, name, children }: Labelled & { children: ReactNode }): ReactNode {
  return (
    <fieldset className="field">
      <legend>{label}</legend>
      {children}
      {hint && <p className="hint">{hint}</p>}
      <FieldMessage text={useFieldError(name)} />
    </fieldset>
  );
}

/** The choices of a group of checkboxes, after one of them has changed. */
export function toggled<Choice>(chosen: Choice[], choice: Choice, on: boolean): Choice[] {
  return on ? [...chosen, choice] : chosen.filter((other) => other !== choice);
}
