import { CircleUser, LogOut } from "lucide-preact";
import { useEffect, useState } from "preact/hooks";
import { api, signedOut } from "../../api";
import { Button, Dialog, IconButton, Notice } from "../../ui";
import { Form, TextField, useAction, useDialog } from "../forms";
import { type Holder, loadSession, session } from "../session";
import { rolesText } from "./Roles";

export const NEW_PASSWORD = { type: "password", autocomplete: "new-password", minLength: 8, hint: "At least 8 characters." } as const;

/** Shown at the right end of the navigation bar. */
export function Account() {
  const [dialog, open] = useDialog();
  useEffect(() => void loadSession(), []);
  const holder = session.value;
  if (holder === null) return <Button onClick={() => (signedOut.value = true)}>Sign in</Button>;
  return (
    <>
      {holder && <IconButton label="Account" icon={CircleUser} onClick={() => open((close) => <AccountDialog holder={holder} onClose={close} />)} />}
      {dialog}
    </>
  );
}

function AccountDialog({ holder, onClose }: { holder: Holder; onClose(): void }) {
  const [current, setCurrent] = useState("");
  const [next, setNext] = useState("");
  const { error, run } = useAction();
  // A fresh page leaves nothing of this user's in memory.
  const signOut = () => api("/api/v1/session", { method: "DELETE" }).then(() => location.assign("/"));
  return (
    <Dialog title={holder.kind === "admin token" ? "Signed in with the admin token" : `Signed in as ${holder.name}`} onClose={onClose}>
      <div class="stack">
        <div class="row console-spread">
          <span class="muted">{rolesText(holder.roles)}</span>
          <Button icon={LogOut} onClick={() => run(signOut)}>
            Sign out
          </Button>
        </div>
        <Notice>{error}</Notice>
        {holder.kind === "user" && (
          <Form action="Change password" onSubmit={() => api("/api/v1/session/password", { method: "PUT", json: { current, new: next } }).then(onClose)}>
            <TextField label="Current password" name="current" type="password" required autocomplete="current-password" value={current} onChange={setCurrent} />
            <TextField label="New password" name="new" required {...NEW_PASSWORD} value={next} onChange={setNext} />
          </Form>
        )}
      </div>
    </Dialog>
  );
}
