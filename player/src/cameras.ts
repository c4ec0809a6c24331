import { api, path } from "./api";
import { type Range, rfc3339, SECOND } from "./time/format";
import { noteServerTime, serverNow } from "./time/server";
import { useLoad } from "./useLoad";

export interface Track {
  codec: string;
  codecString: string;
  width?: number;
  height?: number;
}

export interface Recording {
  scope: string;
  stream: string;
  begin?: string;
  end?: string;
  bytes: number;
  /** A writer has it open, whether or not video arrives. */
  recording: boolean;
  live: boolean;
  video?: Track;
  audio?: Track;
  error?: string;
}

/** A recording, with that of the camera's small stream if there is one. */
export interface Camera extends Recording {
  /** scope/stream */
  name: string;
  small?: Recording;
}

export interface Gap extends Range {
  /** Less than the whole range if this stands for several gaps. */
  missing: number;
}

const SMALL = "-sub";
const REFRESH = 3 * SECOND;

export const isClip = (recording: Recording) => recording.stream.startsWith("clip.");

export const streamPath = ({ scope, stream }: Pick<Recording, "scope" | "stream">) => path`/scopes/${scope}/streams/${stream}`;

/** From the first picture to the last, or undefined if there is none. */
export function extentOf({ begin, end, live }: Recording): Range | undefined {
  return begin && end ? { begin: Date.parse(begin), end: Math.max(Date.parse(end), live ? serverNow() : 0) } : undefined;
}

export function extentOfAll(recordings: Recording[]): Range {
  const extents = recordings.flatMap((recording) => extentOf(recording) ?? []);
  if (extents.length === 0) return { begin: serverNow(), end: serverNow() };
  return { begin: Math.min(...extents.map(({ begin }) => begin)), end: Math.max(...extents.map(({ end }) => end)) };
}

/** The small stream if it holds the time, or is live when there is no time. Otherwise the main one. */
export function smallest(camera: Camera, time?: number): Recording {
  const { small } = camera;
  const extent = small && extentOf(small);
  return extent && (time === undefined ? small.live : time >= extent.begin && time < extent.end) ? small : camera;
}

async function loadCameras(names: string[] | undefined, signal: AbortSignal): Promise<Camera[]> {
  const query = new URLSearchParams(names?.flatMap((name) => [name, name + SMALL]).map((name) => ["name", name]));
  const reply = await api<{ now: string; recordings: Recording[] }>(`/api/v1/recordings?${query}`, { signal });
  noteServerTime(Date.parse(reply.now));
  const found = new Map(reply.recordings.map((recording) => [`${recording.scope}/${recording.stream}`, recording]));
  const isSmall = (name: string) => name.endsWith(SMALL) && found.has(name.slice(0, -SMALL.length));
  return (names ?? [...found.keys()].filter((name) => !isSmall(name)).sort(new Intl.Collator(undefined, { numeric: true }).compare)).flatMap((name) => {
    const recording = found.get(name);
    return recording ? { ...recording, name, small: found.get(name + SMALL) } : [];
  });
}

/** The named cameras that exist, or else all, kept up to date. */
export const useCameras = (names?: string[]) => useLoad((signal) => loadCameras(names, signal), [names], REFRESH);

/** The gaps that touch a range, joined where they share one of its steps. */
export async function loadGaps(recording: Recording, { begin, end }: Range, steps: number, signal?: AbortSignal): Promise<Gap[]> {
  const query = new URLSearchParams({ begin: rfc3339(Math.max(begin, 0)), end: rfc3339(end), steps: String(steps) });
  const reply = await api<{ gaps: { begin: string; end: string; seconds: number }[] }>(`/api/v1${streamPath(recording)}/timeline?${query}`, { signal });
  return reply.gaps.map((gap) => ({ begin: Date.parse(gap.begin), end: Date.parse(gap.end), missing: gap.seconds * SECOND }));
}
