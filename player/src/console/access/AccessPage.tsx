import { Pencil, Plus, Trash2 } from "lucide-preact";
import { useState } from "preact/hooks";
import { api, path } from "../../api";
import { DAY, dateText, rfc3339 } from "../../time/format";
import { Button, Dialog, IconButton, Notice, Page } from "../../ui";
import { useLoad } from "../../useLoad";
import { DeleteDialog, Form, FormDialog, NAME_RULE, SelectField, Takeaway, TextField, useDialog } from "../forms";
import { put } from "../resources";
import type { Holder } from "../session";
import { Actions, Cell, Table } from "../tables";
import { NEW_PASSWORD } from "./Account";
import { firstGrant, RoleFields, rolesText } from "./Roles";

export function AccessPage() {
  return (
    <Page title="Access">
      <Holders kind="user" title="Users" none="There are no users yet. Give each person their own, so that the audit trail can tell them apart." />
      <Holders kind="token" title="Tokens" none="There are no tokens yet. They are for programs, such as Prometheus or a script." />
    </Page>
  );
}

function Holders({ kind, title, none }: { kind: "user" | "token"; title: string; none: string }) {
  const { value: holders, error, reload } = useLoad((signal) => api<Holder[]>(`/api/v1/${kind}s`, { signal }), [kind]);
  const [dialog, open] = useDialog(reload);
  const remove = ({ name }: Holder) =>
    open((close) => (
      <DeleteDialog what={`${kind} ${name}`} url={path`/api/v1/${kind}s/${name}`} onClose={close}>
        Its sessions, and the links that it made, stop working at once.
      </DeleteDialog>
    ));
  return (
    <>
      <div class="row console-spread">
        <h2>{title}</h2>
        {holders && (
          <Button icon={Plus} onClick={() => open((close) => (kind === "user" ? <UserDialog onClose={close} /> : <TokenDialog onClose={close} />))}>
            Add {kind}
          </Button>
        )}
      </div>
      <Notice>{error}</Notice>
      {holders?.length === 0 && <Notice tone="neutral">{none}</Notice>}
      {!!holders?.length && (
        <Table columns={["Name", "Roles", "Created", ""]}>
          {holders.map((holder) => (
            <tr key={holder.name}>
              <Cell>
                <b>{holder.name}</b>
              </Cell>
              <Cell>{rolesText(holder.roles)}</Cell>
              <Cell note={holder.expires && `${Date.parse(holder.expires) < Date.now() ? "Expired" : "Expires"} ${dateText(Date.parse(holder.expires))}`}>{holder.created && dateText(Date.parse(holder.created))}</Cell>
              <Actions>
                {kind === "user" && <IconButton label={`Edit ${holder.name}`} icon={Pencil} onClick={() => open((close) => <UserDialog existing={holder} onClose={close} />)} />}
                <IconButton label={`Delete ${holder.name}`} icon={Trash2} onClick={() => remove(holder)} />
              </Actions>
            </tr>
          ))}
        </Table>
      )}
      {dialog}
    </>
  );
}

function UserDialog({ existing, onClose }: { existing?: Holder; onClose(): void }) {
  const [name, setName] = useState(existing?.name ?? "");
  const [password, setPassword] = useState("");
  const [grants, setGrants] = useState(existing ? Object.entries(existing.roles) : [firstGrant()]);
  const submit = () => put(path`/api/v1/users/${name.trim()}`, { password, roles: Object.fromEntries(grants) }, !existing);
  return (
    <FormDialog title={existing ? "Edit user" : "Add user"} action="Save" onSubmit={submit} onClose={onClose}>
      <TextField label="User name" name="name" required autofocus={!existing} disabled={!!existing} value={name} onChange={setName} />
      <TextField label="Password" name="password" {...NEW_PASSWORD} required={!existing} placeholder={existing && "Unchanged"} value={password} onChange={setPassword} />
      <RoleFields grants={grants} onChange={setGrants} />
    </FormDialog>
  );
}

const LIFETIMES: [string, string][] = [
  ["30", "After 30 days"],
  ["365", "After a year"],
  ["", "Never"],
];

function TokenDialog({ onClose }: { onClose(): void }) {
  const [name, setName] = useState("");
  const [days, setDays] = useState("365");
  const [grants, setGrants] = useState([firstGrant()]);
  const [token, setToken] = useState<string>();
  const submit = async () => {
    const json = { name, roles: Object.fromEntries(grants), expires: days ? rfc3339(Date.now() + Number(days) * DAY) : undefined };
    setToken((await api<{ token: string }>("/api/v1/tokens", { method: "POST", json })).token);
  };
  return (
    <Dialog title="Add token" onClose={onClose}>
      {token ? (
        <Takeaway label="Token" hint="Copy it now: it is not shown again." value={token} />
      ) : (
        <Form action="Create" onSubmit={submit} onCancel={onClose}>
          <div class="console-pair">
            <TextField label="Name" name="name" {...NAME_RULE} autofocus value={name} onChange={setName} />
            <SelectField label="Expires" name="lifetime" options={LIFETIMES} value={days} onChange={setDays} />
          </div>
          <RoleFields grants={grants} onChange={setGrants} />
        </Form>
      )}
    </Dialog>
  );
}
