// The components that the player and the console share. Their styles are in styles/components.css.
import type { LucideIcon } from "lucide-preact";
import { X } from "lucide-preact";
import type { ComponentChildren, ComponentProps } from "preact";
import { useEffect, useRef } from "preact/hooks";

type Children = { children?: ComponentChildren };
export type Tone = "neutral" | "good" | "warning" | "bad";

type ButtonProps = Omit<ComponentProps<"button">, "icon"> & { kind?: "plain" | "primary" | "danger" | "quiet"; icon?: LucideIcon };

export function Button({ kind = "plain", icon: Icon, children, ...rest }: ButtonProps) {
  return (
    <button type="button" class={`button ${kind}`} {...rest}>
      {Icon && <Icon size={16} />}
      {children}
    </button>
  );
}

/** A button without text. The label is its tooltip and its accessible name. */
export function IconButton({ label, kind = "quiet", icon: Icon, ...rest }: ButtonProps & { label: string; icon: LucideIcon }) {
  return (
    <button type="button" class={`button icon ${kind}`} aria-label={label} title={label} {...rest}>
      <Icon size={18} />
    </button>
  );
}

/** A page's frame: its title, its actions to the right of that, and its content. */
export function Page({ title, actions, children }: Children & { title: string; actions?: ComponentChildren }) {
  useTitle(title);
  return (
    <main class="page">
      <header class="page-head">
        <h1>{title}</h1>
        <div class="row">{actions}</div>
      </header>
      {children}
    </main>
  );
}

export function useTitle(title: string) {
  useEffect(() => void (document.title = `${title} · Reel`), [title]);
}

export function Badge({ tone = "neutral", children }: Children & { tone?: Tone }) {
  return <span class={`badge ${tone}`}>{children}</span>;
}

/** A message in the flow of the page. Without children it shows nothing. */
export function Notice({ tone = "bad", children }: Children & { tone?: Tone }) {
  return children ? (
    <p class={`notice ${tone}`} role={tone === "bad" ? "alert" : "status"}>
      {children}
    </p>
  ) : null;
}

/** What a page shows in place of an empty list. */
export function Empty({ icon: Icon, title, children }: Children & { icon: LucideIcon; title: string }) {
  return (
    <div class="empty">
      <Icon size={36} strokeWidth={1.5} />
      <h2>{title}</h2>
      <div>{children}</div>
    </div>
  );
}

export function Field({ label, hint, children }: Children & { label: string; hint?: string }) {
  return (
    <label class="field">
      <span>{label}</span>
      {children}
      {hint && <small>{hint}</small>}
    </label>
  );
}

/** A modal dialog, open for as long as it is rendered. */
export function Dialog({ title, onClose, children }: Children & { title: string; onClose(): void }) {
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog ref={dialog} onClose={onClose} aria-label={title}>
      <header>
        <h2>{title}</h2>
        <IconButton label="Close" icon={X} onClick={onClose} />
      </header>
      {children}
    </dialog>
  );
}
