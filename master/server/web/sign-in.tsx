import { useEffect, useState } from 'preact/hooks';
import { Alert } from './parts.js';

export const SIGNED_OUT_EVENT = 'mronline-signed-out';

interface Session {
  /** Absent where the master needs no token. */
  name?: string;
  signedOut?: boolean;
}

export function useSession(): Session {
  const [session, setSession] = useState<Session>({});
  useEffect(() => {
    const end = () => setSession({ signedOut: true });
    addEventListener(SIGNED_OUT_EVENT, end);
    // An absent master is reported by the page itself.
    fetch('session')
      .then(async (response) => (response.status === 401 ? end() : setSession((await response.json()) as Session)))
      .catch(() => undefined);
    return () => removeEventListener(SIGNED_OUT_EVENT, end);
  }, []);
  return session;
}

/** The token goes to the master once, in a header, and the page keeps nothing of it. */
export function SignIn() {
  const [token, setToken] = useState('');
  const [problem, setProblem] = useState('');
  async function submit(event: Event): Promise<void> {
    event.preventDefault();
    const given = token.trim();
    const headers = { authorization: `Bearer ${/^[!-~]+$/.test(given) ? given : ''}` };
    const response = await fetch('session', { method: 'POST', headers }).catch(() => undefined);
    if (response?.ok) location.reload();
    else setProblem(response ? 'The master does not know this token.' : 'The master is not answering.');
  }
  return (
    <form class="sign-in" onSubmit={(event) => void submit(event)}>
      <h1>Sign in</h1>
      <label for="token">Your token, from whoever runs this master</label>
      <input
        id="token"
        type="password"
        autocomplete="current-password"
        required
        onInput={(event) => setToken(event.currentTarget.value)}
      />
      <button type="submit">Sign in</button>
      <Alert text={problem} />
    </form>
  );
}

export function SignOut({ name }: { name: string }) {
  const signOut = () => void fetch('session', { method: 'DELETE' }).then(() => location.reload());
  return (
    <button class="sign-out" type="button" onClick={signOut}>
      Sign out {name}
    </button>
  );
}
