// What the shell takes from the console.
import type { LucideIcon } from "lucide-preact";
import type { ComponentType } from "preact";
import { Page } from "../ui";

export interface ConsolePage {
  /** A preact-iso route under /console/, such as /console/cameras/:scope/:name. */
  path: string;
  component: ComponentType;
  /** Puts the page in the navigation bar. */
  menu?: { label: string; icon: LucideIcon };
}

export const pages: ConsolePage[] = [];

/** Shown in place of the whole app after a 401, at the URL that was asked for. */
export function SignIn(_: { onSignedIn(): void }) {
  return <Page title="Sign in">Open the link that Reel printed when it started.</Page>;
}

/** Shown at the right end of the navigation bar. */
export function Account() {
  return null;
}
