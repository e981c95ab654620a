import { token } from '../data/api.ts';
import { useCell } from '../data/cell.ts';
import { useLive } from '../data/live.ts';
import { identity, signIn, signOut } from '../data/session.ts';
import { DialogButton, Form } from '../parts/dialog.tsx';
import { useTitle } from '../parts/view.tsx';

function SignInForm({ close }: { close?: () => void }) {
  return (
    <Form action="Sign in" send={(field) => signIn(field('token'))} close={close}>
      <p>
        Run <code>heddle env</code> where the cluster was started. Open the link that it prints, or paste the token
        here.
      </p>
      <label>
        Token
        <input name="token" type="password" autocomplete="off" required />
      </label>
    </Form>
  );
}

export function SignedOut() {
  // This notices a sign-in from another tab, or a cluster that has come to allow anonymous readers.
  useLive([]);
  useTitle('Sign in');
  return (
    <div class="panel signed-out">
      <h1>Sign in to see this cluster</h1>
      <SignInForm />
    </div>
  );
}

export function Account() {
  const reader = useCell(identity);
  // A name that was only claimed is in a cookie, which the page cannot take away.
  const hasToken = useCell(token) !== undefined;
  if (typeof reader !== 'object') return null;
  return (
    <>
      {reader.signedIn && (
        <span class="muted wide" title={`Role: ${reader.role}`}>
          {reader.user}
        </span>
      )}
      {hasToken ? (
        <button type="button" class="plain" onClick={signOut}>
          Sign out
        </button>
      ) : (
        <DialogButton text="Sign in" title="Sign in to submit, kill and read logs">
          {(close) => <SignInForm close={close} />}
        </DialogButton>
      )}
    </>
  );
}
