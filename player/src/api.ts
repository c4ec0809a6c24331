import { signal } from "@preact/signals";

/** Set by any 401. The shell shows the sign-in page while it is true. */
export const signedOut = signal(false);

/** A reply that was not a success. Its message is the server's own, fit to show. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** A template tag that escapes its values: path`/scopes/${scope}/streams`. */
export function path(text: TemplateStringsArray, ...values: (string | number)[]): string {
  return String.raw({ raw: text }, ...values.map(encodeURIComponent));
}

/** Like fetch, but a failure throws an ApiError. */
export async function request(url: string, init?: RequestInit): Promise<Response> {
  const headers = new Headers(init?.headers);
  // Lets the server tell the UI from a client that should be asked for a password.
  headers.set("X-Requested-With", "fetch");
  const response = await fetch(url, { ...init, headers });
  if (response.ok) return response;
  if (response.status === 401) signedOut.value = true;
  const problem: { error?: string } = await response.json().catch(() => ({}));
  throw new ApiError(response.status, problem.error ?? `The server answered ${response.status}.`);
}

/** Sends json, if given, and reads the JSON reply. An empty reply gives undefined. */
export async function api<T = void>(url: string, { json, ...init }: RequestInit & { json?: unknown } = {}): Promise<T> {
  const body = json === undefined ? {} : { body: JSON.stringify(json), headers: { "Content-Type": "application/json" } };
  const text = await (await request(url, { ...init, ...body })).text();
  return (text ? JSON.parse(text) : undefined) as T;
}

/** Words for the user about something that was thrown. */
export function explain(error: unknown): string {
  if (error instanceof TypeError) return "The server cannot be reached.";
  return error instanceof Error ? error.message : String(error);
}
