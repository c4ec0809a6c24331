// Who is signed in. The server decides what they may do; this only hides what would be refused.
import { signal } from "@preact/signals";

export const ROLES = ["viewer", "operator", "admin"] as const;
export type Role = (typeof ROLES)[number];

/** In place of a scope: the whole appliance. */
export const EVERYWHERE = "*";

export interface Holder {
  kind: "user" | "token" | "admin token";
  name: string;
  roles: Record<string, Role>;
  created?: string;
  expires?: string;
}

/** Undefined until it is known, and null for the public. */
export const session = signal<Holder | null | undefined>(undefined);

/** Uses plain fetch, as a 401 here must not take a public viewer to the sign-in page. */
export async function loadSession() {
  const reply = await fetch("/api/v1/session").catch(() => undefined);
  session.value = reply?.ok ? await reply.json() : null;
}

const includes = (held: Role | undefined, wanted: Role) => held !== undefined && ROLES.indexOf(held) >= ROLES.indexOf(wanted);

export const may = (role: Role, scope: string) => [scope, EVERYWHERE].some((where) => includes(session.value?.roles[where], role));

export const mayAnywhere = (role: Role) => Object.values(session.value?.roles ?? {}).some((held) => includes(held, role));

/** The scope that a new thing goes in, unless another is chosen. */
export const homeScope = (role: Role) =>
  may(role, "default") ? "default" : (Object.keys(session.value?.roles ?? {}).find((scope) => may(role, scope)) ?? "default");
