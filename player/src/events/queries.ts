import { api, path } from "../api";
import type { Range } from "../time/format";

export interface Box {
  left: number;
  top: number;
  right: number;
  bottom: number;
}

export interface Size {
  width: number;
  height: number;
}

export interface Detection {
  camera: string;
  /** The event stream. */
  stream: string;
  time: string;
  /** Absent if it is not tracked. */
  object?: string;
  class: string;
  confidence?: number;
  kind: "entry" | "moving" | "stopped" | "parked" | "leaving" | "exit";
  box: Box;
  /** Absent if it is the recording's. */
  frame?: Size;
  until?: string;
}

export interface Sighting extends Detection {
  begin: string;
  end: string;
}

export interface Count extends Range {
  objects: number;
  classes: Record<string, number>;
}

export interface Coverage {
  sources: number;
  indexing: boolean;
  problems?: string[];
}

export type Filter = Partial<Record<"camera" | "class" | "confidence" | "region" | "begin" | "end" | "window" | "limit" | "after", string | string[]>>;

export function eventsUrl(scope: string, route: "" | "/counts" | "/detections" | "/live", filter: Filter): string {
  const pairs = Object.entries(filter).flatMap(([name, values]) => [values].flat().flatMap((value) => (value ? [[name, value]] : [])));
  return `${path`/api/v1/scopes/${scope}/events`}${route}?${new URLSearchParams(pairs)}`;
}

export const loadSightings = (scope: string, filter: Filter, signal: AbortSignal) =>
  api<Coverage & { sightings: Sighting[]; next?: string }>(eventsUrl(scope, "", filter), { signal });

export async function loadCounts(scope: string, filter: Filter, signal: AbortSignal): Promise<Coverage & { windows: Count[] }> {
  type Sent = Omit<Count, keyof Range> & { begin: string; end: string };
  const reply = await api<Coverage & { windows: Sent[] }>(eventsUrl(scope, "/counts", filter), { signal });
  return { ...reply, windows: reply.windows.map((count) => ({ ...count, begin: Date.parse(count.begin), end: Date.parse(count.end) })) };
}

/** A detection's box in fractions of its frame. */
export function fractions({ box, frame }: Detection, recorded: Size): Box {
  const { width, height } = frame ?? recorded;
  return { left: box.left / width, top: box.top / height, right: box.right / width, bottom: box.bottom / height };
}

export const mapBox = (edge: (name: keyof Box) => number): Box => ({ left: edge("left"), top: edge("top"), right: edge("right"), bottom: edge("bottom") });

/** Places an element over a box given in fractions, and cuts it to the frame. */
export const boxStyle = ({ left, top, right, bottom }: Box) => ({
  inset: [top, 1 - right, 1 - bottom, left].map((edge) => `${(Math.max(0, edge) * 100).toFixed(2)}%`).join(" "),
});

export const confidenceText = ({ confidence }: Detection) => (confidence === undefined ? "" : `${Math.round(confidence * 100)}%`);

// All are light enough for dark text, and stand out on video and on the timeline.
const USUAL = new Map([["person", "#ffb224"], ["car", "#2fd08f"], ["vehicle", "#2fd08f"], ["bicycle", "#4cd3ff"], ["truck", "#e58cff"]]);
const OTHERS = ["#ff8fab", "#b5dc3c", "#ff7a59", "#f2dc5d", "#d9b38c", "#7fe3dc"];

/** A class has one colour everywhere. */
export const classColour = (name: string) =>
  USUAL.get(name) ?? OTHERS[[...name].reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 9973, 0) % OTHERS.length]!;
