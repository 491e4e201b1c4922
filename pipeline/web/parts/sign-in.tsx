import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { signIn, signInState } from '../state/session.ts';
import { Brand } from './brand.tsx';
import { Field, Form } from './form.tsx';
import { Message } from './message.tsx';

export function SignIn(): JSX.Element {
  const [key, setKey] = useState('');
  const { isBusy, error } = signInState.value;
  if (isBusy) return <main class="sign-in" aria-busy="true" />;
  return (
    <main class="sign-in">
      <div class="card">
        <Brand />
        <Form onSubmit={() => void signIn(key.trim())}>
          <h2>Sign in to see your fleet</h2>
          <Field
            label="Key"
            type="password"
            autocomplete="current-password"
            required
            autofocus
            value={key}
            onValue={setKey}
          />
          <Message error={error} />
          <button type="submit" class="button primary">
            Open the map
          </button>
        </Form>
        <p class="hint">
          Fenceline prints an admin key when it first starts. An admin makes other keys on the map, under
          Keys.
        </p>
      </div>
    </main>
  );
}
