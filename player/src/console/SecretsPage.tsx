import { KeyRound, Pencil, Plus, Trash2 } from "lucide-preact";
import { useState } from "preact/hooks";
import { Button, Empty, IconButton, Notice, Page } from "../ui";
import { DeleteDialog, FormDialog, NameFields, TextField, useDialog } from "./forms";
import { KINDS, keyOf, MASK, save, type Secret, urlOf, useResources } from "./resources";
import { homeScope } from "./session";
import { Actions, Cell, Table } from "./tables";

export function SecretsPage() {
  const { value: secrets, error, reload } = useResources<Secret>("secrets");
  const [dialog, open] = useDialog(reload);
  const add = (
    <Button kind="primary" icon={Plus} onClick={() => open((close) => <SecretDialog scope={homeScope("operator")} onClose={close} />)}>
      Add secret
    </Button>
  );
  const remove = (secret: Secret) =>
    open((close) => (
      <DeleteDialog what={`secret ${secret.metadata.name}`} url={urlOf(secret)} onClose={close}>
        It cannot be brought back.
      </DeleteDialog>
    ));
  return (
    <Page title="Secrets" actions={secrets && add}>
      <Notice>{error}</Notice>
      {secrets?.length === 0 && (
        <Empty icon={KeyRound} title="There are no secrets yet">
          A secret holds the user name and password of one camera or many. It is stored encrypted, and never shown again.
        </Empty>
      )}
      {!!secrets?.length && (
        <Table columns={["Secret", "Keys", "Used by", ""]}>
          {secrets.map((secret) => (
            <tr key={keyOf(secret)}>
              <Cell note={secret.metadata.namespace}>
                <b>{secret.metadata.name}</b>
              </Cell>
              <Cell>{Object.keys(secret.stringData).join(", ")}</Cell>
              <Cell>{usersText(secret)}</Cell>
              <Actions>
                <IconButton label={`Edit ${secret.metadata.name}`} icon={Pencil} onClick={() => open((close) => <SecretDialog existing={secret} scope={secret.metadata.namespace} onClose={close} />)} />
                <IconButton label={`Delete ${secret.metadata.name}`} icon={Trash2} onClick={() => remove(secret)} />
              </Actions>
            </tr>
          ))}
        </Table>
      )}
      {dialog}
    </Page>
  );
}

function usersText({ status }: Secret) {
  const names = status?.usedBy?.map(({ name }) => name) ?? [];
  if (names.length === 0) return <span class="muted">Nothing</span>;
  return names.slice(0, 3).join(", ") + (names.length > 3 ? ` and ${names.length - 3} more` : "");
}

const LABELS: Record<string, string> = { username: "User name", password: "Password" };

export function SecretDialog({ existing, scope, onSaved, onClose }: { existing?: Secret; scope: string; onSaved?(secret: Secret): void; onClose(): void }) {
  const [metadata, setMetadata] = useState(existing?.metadata ?? { name: "", namespace: scope });
  const [typed, setTyped] = useState<Record<string, string>>({});
  const keys = existing ? Object.keys(existing.stringData).sort((a, b) => Number(b === "username") - Number(a === "username")) : Object.keys(LABELS);
  const submit = async () => {
    const stringData = Object.fromEntries(keys.map((key) => [key, typed[key] || (existing ? MASK : "")]));
    const secret = { kind: KINDS.secrets, type: "kubernetes.io/basic-auth", ...(existing && { type: existing.type }), metadata, stringData };
    await save(secret, !existing);
    onSaved?.(secret);
  };
  return (
    <FormDialog title={existing ? "Edit secret" : "Add secret"} action="Save" onSubmit={submit} onClose={onClose}>
      <NameFields value={metadata} isNew={!existing} onChange={setMetadata} />
      {keys.map((key) => (
        <TextField
          key={key}
          label={LABELS[key] ?? key}
          name={key}
          {...(key === "username" ? { required: !existing } : { type: "password", autocomplete: "new-password" })}
          placeholder={existing && "Unchanged"}
          value={typed[key] ?? ""}
          onChange={(value) => setTyped((old) => ({ ...old, [key]: value }))}
        />
      ))}
      {existing && <p class="muted">Whatever uses the secret reconnects with the new values.</p>}
    </FormDialog>
  );
}
