import type { Recording } from "../cameras";

export interface Order {
  recording: Recording;
  /** Absent for live video. */
  at?: number;
  sound: boolean;
  keysOnly: boolean;
}

export interface Failure {
  /**
   * lost: the connection. damaged: the video at this point. format: only HLS can play it.
   * codec: this browser cannot. refused: the server gave an error.
   */
  kind: "lost" | "damaged" | "format" | "codec" | "refused";
  message: string;
}

export interface Outputs {
  video: HTMLVideoElement;
  audio: HTMLAudioElement;
  fail(failure: Failure): void;
}

/** One way to get a recording into a video element, from one moment on. The caller plays and pauses it. */
export interface Playback {
  /** When the picture on screen was taken. It is undefined while loading or seeking. */
  position(): number | undefined;
  /** When the picture at a media time was taken, where that is known exactly. */
  takenAt?(media: number): number | undefined;
  /** Keeps live video this many seconds behind the newest picture. */
  holdBack?(seconds: number): void;
  /** Whether all that there is has been shown. */
  drained(): boolean;
  /** Whether it has a picture for a time. */
  holds(time: number): boolean;
  /** Shows a time if that needs no new order, and says whether it does. */
  seek(time: number): boolean;
  /** A time inside the picture before or after the one at a time. */
  neighbour(time: number, direction: -1 | 1): number | undefined;
  /** Called many times a second. */
  tend(): void;
  close(): void;
}

export const lost: Failure = { kind: "lost", message: "The connection to the server was lost. Trying again…" };
export const damaged: Failure = { kind: "damaged", message: "The browser could not decode this part of the video." };

export function unplayable(codec = "this"): Failure {
  const advice = codec === "H.265" ? "Use a browser and device with an H.265 decoder, or set the camera to H.264. " : "";
  return { kind: "codec", message: `This browser cannot play ${codec} video. ${advice}The recording is intact and can be downloaded.` };
}

export const hasPicture = (video: HTMLVideoElement) => !video.seeking && video.readyState >= video.HAVE_CURRENT_DATA;

export function isBuffered({ buffered }: HTMLMediaElement, media: number): boolean {
  return Array.from({ length: buffered.length }, (_, i) => media >= buffered.start(i) && media < buffered.end(i)).includes(true);
}

/** Plays at a rate, or pauses at 0. */
export function run(element: HTMLMediaElement, rate = element.playbackRate) {
  if (rate === 0) return element.pause();
  if (element.playbackRate !== rate) element.playbackRate = rate;
  // Playing what has ended would rewind it. A refusal is retried on the next call.
  if (element.paused && !element.ended) element.play().catch(() => {});
}
