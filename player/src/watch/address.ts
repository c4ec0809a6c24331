// A page's URL says what it shows, so that any moment can be bookmarked or sent.
import { SPEEDS, type Transport } from "../engine/transport";
import { type Range, rfc3339 } from "../time/format";

export interface Address {
  /** From t, or else from begin. */
  time?: number;
  begin?: number;
  end?: number;
  paused: boolean;
  speed: number;
}

/** Throws if a time cannot be read, rather than showing some other moment. */
export function readAddress(query: URLSearchParams): Address {
  const [t, begin, end] = ["t", "begin", "end"].map((name) => {
    // An unescaped + in an offset arrives as a space.
    const text = query.get(name)?.replace(" ", "+");
    if (!text) return undefined;
    const time = /^\d{4}-\d\d-\d\dT.*(Z|[+-]\d\d:\d\d)$/i.test(text) ? Date.parse(text) : NaN;
    if (Number.isNaN(time)) throw new Error(`In this address, ${name} is not a time such as 2024-01-01T08:00:00Z.`);
    return time;
  });
  if (begin !== undefined && end !== undefined && begin >= end) throw new Error("In this address, begin is not before end.");
  const speed = Number(query.get("speed"));
  return { time: t ?? begin, begin, end, paused: query.has("paused"), speed: SPEEDS.includes(speed) ? speed : 1 };
}

/** Colons and slashes are safe in a query, and easier to read. */
export const withQuery = (path: string, query: URLSearchParams) => `${path}${query.size ? "?" : ""}${query}`.replaceAll("%3A", ":").replaceAll("%2F", "/");

function addMoment(query: URLSearchParams, transport?: Transport): URLSearchParams {
  for (const name of ["t", "paused", "speed"]) query.delete(name);
  if (!transport || transport.live.peek()) return query;
  query.set("t", rfc3339(transport.time.peek()));
  if (!transport.playing.peek()) query.set("paused", "1");
  if (transport.speed.peek() !== 1) query.set("speed", String(transport.speed.peek()));
  return query;
}

export const playerUrl = ({ scope, stream }: { scope: string; stream: string }, transport?: Transport) =>
  withQuery("/player", addMoment(new URLSearchParams({ scope, stream }), transport));

export const momentUrl = ({ scope, stream }: { scope: string; stream: string }, time: number) =>
  withQuery("/player", new URLSearchParams({ scope, stream, t: rfc3339(time) }));

export const wallUrl = (names: string[], transport?: Transport) =>
  withQuery("/wall", addMoment(new URLSearchParams(names.map((name) => ["camera", name])), transport));

/** This page's URL as things stand. */
export function currentUrl(transport: Transport, selection?: Range): string {
  const query = addMoment(new URLSearchParams(location.search), transport);
  for (const edge of ["begin", "end"] as const) {
    // Without t, a range would open at its start rather than live.
    if (selection && selection.begin < selection.end && !transport.live.peek()) query.set(edge, rfc3339(selection[edge]));
    else query.delete(edge);
  }
  return withQuery(location.pathname, query);
}
