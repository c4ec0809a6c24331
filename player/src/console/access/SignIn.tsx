import { useState } from "preact/hooks";
import { api } from "../../api";
import { Button, useTitle } from "../../ui";
import { Form, TextField } from "../forms";
import { type Holder, session } from "../session";

/** Shown in place of the whole app after a 401, at the URL that was asked for. */
export function SignIn({ onSignedIn }: { onSignedIn(): void }) {
  const [byToken, setByToken] = useState(false);
  const [name, setName] = useState("");
  const [password, setPassword] = useState("");
  useTitle("Sign in");
  const submit = async () => {
    const json = byToken ? { password: password.trim() } : { name, password };
    session.value = await api<Holder>("/api/v1/session", { method: "POST", json });
    onSignedIn();
  };
  return (
    <main class="console-sign-in">
      <div class="card stack">
        <h1 class="row">
          <img src="/assets/icon.svg" alt="" width={28} height={28} />
          Sign in to Reel
        </h1>
        <Form key={byToken} action="Sign in" onSubmit={submit}>
          {!byToken && <TextField label="User name" name="name" required autofocus autocomplete="username" value={name} onChange={setName} />}
          <TextField label={byToken ? "Token" : "Password"} name="password" type="password" required autocomplete="current-password" value={password} onChange={setPassword} />
        </Form>
        <Button kind="quiet" onClick={() => setByToken(!byToken)}>
          {byToken ? "Use a name and password" : "Use a token"}
        </Button>
      </div>
      <p class="muted">
        First time here? Run <code>reel sign-in</code> on the server for a link, or use the admin token.
      </p>
    </main>
  );
}
