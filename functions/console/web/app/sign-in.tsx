import { type ReactNode, useState } from 'react';
import { FieldError } from '../forms/errors.ts';
import { Form } from '../forms/form.tsx';
import { useSubmit } from '../forms/submit.ts';
import icon from '../icon.svg';
import { Button } from '../ui/button.tsx';
import { Check, TextField } from '../ui/field.tsx';
import { Notice } from '../ui/states.tsx';
import { explain, useWords } from '../words/index.ts';
import { connect } from './access.ts';
import { Appearance } from './appearance.tsx';
import { saveKey } from './saved-key.ts';
import { linkState } from './sign-in-link.ts';

/** `why` says what has brought the user here, if they did not sign out. */
export function SignIn({ why }: { why?: string | false }): ReactNode {
  const t = useWords();
  const [key, setKey] = useState('');
  const [stay, setStay] = useState(false);
  const signing = useSubmit({
    title: t.access.signIn,
    async send() {
      const me = await connect(key)
        .me()
        .catch((error) => Promise.reject(new FieldError('key', explain(t, error))));
      if (me.owner !== undefined) throw new FieldError('key', t.access.ownerKey);
      linkState.set('none');
      saveKey(key.trim(), stay ? localStorage : sessionStorage);
    },
  });

  return (
    <main className="door">
      <Form className="surface door-card stack" submission={signing} onSubmit={signing.submit}>
        <img src={icon} alt="" width={44} height={44} />
        <div>
          <h1>{t.access.title}</h1>
          <p className="muted">{t.access.lead}</p>
        </div>
        {why && !signing.error && <Notice tone="danger">{why}</Notice>}
        <TextField
          label={t.access.key}
          hint={t.access.keyHint}
          name="key"
          type="password"
          autoComplete="off"
          required
          value={key}
          onValue={setKey}
        />
        <Check label={t.access.stay} checked={stay} onValue={setStay} />
        <Button type="submit" look="primary" busy={signing.busy}>
          {t.access.signIn}
        </Button>
      </Form>
      <Appearance />
    </main>
  );
}
