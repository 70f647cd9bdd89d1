import { LoaderCircle } from 'lucide-react';
import type { ComponentProps, MouseEvent, ReactNode } from 'react';
import type { Scope } from '../../../../shared/client/index.ts';
import { useRefusal } from '../app/access.ts';
import { toast } from './toasts.tsx';

export interface GuardProps extends ComponentProps<'button'> {
  /** The scope that the action needs. */
  needs?: Scope;
  busy?: boolean;
  /** There is nothing for it to do. Unlike `disabled`, this does not take the focus from it. */
  idle?: boolean;
}

/** A button that a key's scopes may forbid. It then stays focusable, so that keyboard and touch get the reason too. */
export function Guarded({ needs, busy, idle, onClick, title, ...rest }: GuardProps): ReactNode {
  const refusal = useRefusal(needs);
  const click = (event: MouseEvent<HTMLButtonElement>): void => {
    if (refusal || busy || idle) event.preventDefault();
    else onClick?.(event);
    if (refusal) toast(refusal, 'info');
  };
  const blocked = Boolean(refusal || busy || idle) || undefined;
  return (
    <button type="button" {...rest} aria-disabled={blocked} aria-busy={busy} title={refusal ?? title} onClick={click} />
  );
}

interface Props extends GuardProps {
  look?: 'primary' | 'quiet' | 'danger';
  small?: boolean;
  icon?: ReactNode;
  /** Names a button that shows only its icon. */
  label?: string;
}

export function Button({ look, small, icon, label, className, children, ...rest }: Props): ReactNode {
  const classes = ['button', look, small && 'small', !children && 'square', className].filter(Boolean).join(' ');
  return (
    <Guarded className={classes} aria-label={label} title={label} {...rest}>
      {rest.busy ? <LoaderCircle className="spin" /> : icon}
      {children}
    </Guarded>
  );
}
