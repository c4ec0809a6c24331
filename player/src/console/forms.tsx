// What the console's forms are made of.
import type { ComponentChildren, ComponentProps } from "preact";
import { useId, useState } from "preact/hooks";
import { api, explain } from "../api";
import { Button, Dialog, Field, Notice } from "../ui";
import { useLoad } from "../useLoad";
import { may, type Role } from "./session";

/** Runs work for a button or a form, and keeps its error. */
export function useAction() {
  const [state, setState] = useState<{ busy: boolean; error?: string }>({ busy: false });
  const run = async (work: () => Promise<unknown>) => {
    setState({ busy: true });
    try {
      await work();
      setState({ busy: false });
    } catch (error) {
      setState({ busy: false, error: explain(error) });
    }
  };
  return { ...state, run };
}

interface FormProps {
  action: string;
  danger?: boolean;
  onSubmit(): Promise<unknown>;
  onCancel?(): void;
  children?: ComponentChildren;
}

export function Form({ action, danger, onSubmit, onCancel, children }: FormProps) {
  const { busy, error, run } = useAction();
  const submit = (event: Event) => {
    event.preventDefault();
    void run(onSubmit);
  };
  return (
    <form class="stack console-form" onSubmit={submit}>
      {children}
      <Notice>{error}</Notice>
      <div class="row end">
        {onCancel && <Button onClick={onCancel}>Cancel</Button>}
        <Button type="submit" kind={danger ? "danger" : "primary"} disabled={busy}>
          {action}
        </Button>
      </div>
    </form>
  );
}

/** A form in a dialog, which closes when it has been submitted. */
export function FormDialog({ title, onClose, onSubmit, ...form }: Omit<FormProps, "onCancel"> & { title: string; onClose(): void }) {
  return (
    <Dialog title={title} onClose={onClose}>
      <Form {...form} onSubmit={() => onSubmit().then(onClose)} onCancel={onClose} />
    </Dialog>
  );
}

export function DeleteDialog({ what, url, onClose, children }: { what: string; url: string; onClose(): void; children: ComponentChildren }) {
  return (
    <FormDialog title={`Delete ${what}?`} action="Delete" danger onSubmit={() => api(url, { method: "DELETE" })} onClose={onClose}>
      <p>{children}</p>
    </FormDialog>
  );
}

/** A page's one dialog. Closing it reloads what the page shows. */
export function useDialog(reload?: () => void): [ComponentChildren, (render: (close: () => void) => ComponentChildren) => void] {
  const [dialog, setDialog] = useState<ComponentChildren>(null);
  const close = () => {
    setDialog(null);
    reload?.();
  };
  return [dialog, (render) => setDialog(render(close))];
}

type Labelled = { label: string; hint?: string; name: string; value: string; onChange(value: string): void };

type TextProps = Labelled &
  Pick<ComponentProps<"input">, "required" | "disabled" | "placeholder" | "pattern" | "title" | "autocomplete" | "autofocus" | "minLength" | "min" | "step"> & {
    type?: "text" | "password" | "number" | "datetime-local";
    suggestions?: string[];
  };

export function TextField({ label, hint, onChange, suggestions, ...rest }: TextProps) {
  const list = useId();
  const attributes = { autocomplete: "off", autocapitalize: "off", spellcheck: false, list: suggestions && list, ...rest } as ComponentProps<"input">;
  return (
    <Field label={label} hint={hint}>
      <input {...attributes} onInput={(event) => onChange(event.currentTarget.value)} />
      {suggestions && (
        <datalist id={list}>
          {suggestions.map((suggestion) => (
            <option key={suggestion} value={suggestion} />
          ))}
        </datalist>
      )}
    </Field>
  );
}

export function SelectField({ label, hint, onChange, options, ...rest }: Labelled & { required?: boolean; options: [value: string, text: string][] }) {
  return (
    <Field label={label} hint={hint}>
      <select {...rest} onChange={(event) => onChange(event.currentTarget.value)}>
        {options.map(([value, text]) => (
          <option key={value} value={value}>
            {text}
          </option>
        ))}
      </select>
    </Field>
  );
}

export function CheckField({ label, name, value, onChange }: { label: string; name: string; value: boolean; onChange(value: boolean): void }) {
  return (
    <label class="console-check">
      <input type="checkbox" name={name} checked={value} onChange={(event) => onChange(event.currentTarget.checked)} />
      {label}
    </label>
  );
}

export const NAME_RULE = { required: true, pattern: "[A-Za-z0-9\\-][A-Za-z0-9.\\-]*", title: "Letters, digits, hyphens and dots" };

/** The scopes that exist, among those where the user has a role. */
export const useScopes = (role: Role) => useLoad((signal) => api<string[]>("/api/v1/scopes", { signal }), []).value?.filter((scope) => may(role, scope));

type Metadata = { name: string; namespace: string };

/** A resource's name and scope, which only a new one can choose. */
export function NameFields({ value, isNew, onChange }: { value: Metadata; isNew: boolean; onChange(value: Metadata): void }) {
  const scopes = useScopes("operator");
  return (
    <div class="console-pair">
      <TextField label="Name" name="name" {...NAME_RULE} autofocus={isNew} disabled={!isNew} value={value.name} onChange={(name) => onChange({ ...value, name })} />
      <TextField label="Scope" name="scope" {...NAME_RULE} suggestions={scopes ?? []} disabled={!isNew} value={value.namespace} onChange={(namespace) => onChange({ ...value, namespace })} />
    </div>
  );
}

/** Text to take away, selected as soon as it is touched. */
export function Takeaway({ label, hint, value }: { label: string; hint: string; value: string }) {
  return (
    <Field label={label} hint={hint}>
      <textarea name="takeaway" class="console-code" readOnly rows={Math.ceil(value.length / 48)} value={value} onFocus={(event) => event.currentTarget.select()} />
    </Field>
  );
}
