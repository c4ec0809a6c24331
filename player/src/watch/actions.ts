// What the buttons and the keyboard both do.
import type { Signal } from "@preact/signals";
import { SPEEDS, type Transport } from "../engine/transport";
import type { Sights } from "../events/seen";
import { clamp, type Range, rfc3339 } from "../time/format";
import { fileNameText } from "../time/local";
import type { Viewport } from "../timeline/viewport";
import { currentUrl } from "./address";

export interface Session {
  transport: Transport;
  sights: Sights;
  viewport: Viewport;
  selection: Signal<Range | undefined>;
  dialog: Signal<"calendar" | "keys" | undefined>;
}

export function changeSpeed({ transport }: Session, notches: number) {
  transport.setSpeed(SPEEDS[clamp(SPEEDS.indexOf(transport.speed.peek()) + notches, 0, SPEEDS.length - 1)] ?? 1);
}

export function zoom({ transport, viewport }: Session, factor: number) {
  viewport.zoomTo(viewport.span * factor, transport.time.peek());
}

/** Selects a stretch that is wide enough to grasp, up to the playhead if that is live and from it if not. */
export function toggleSelection({ transport, viewport, selection }: Session) {
  const length = Math.round(viewport.span / 6);
  const begin = transport.time.peek() - (transport.live.peek() ? length : 0);
  selection.value = selection.peek() ? undefined : { begin, end: begin + length };
}

/** Moves one end of the selection to the playhead. */
export function mark({ transport, selection }: Session, edge: keyof Range) {
  const time = transport.time.peek();
  const { begin, end }: Range = { ...(selection.peek() ?? { begin: time, end: time }), [edge]: time };
  selection.value = begin <= end ? { begin, end } : { begin: time, end: time };
}

/** Saves the chosen camera's picture at its full size. */
export function snapshot({ transport }: Session) {
  const { screen } = transport;
  const time = screen?.position();
  if (!screen || time === undefined) return;
  const { video } = screen.elements;
  const canvas = Object.assign(document.createElement("canvas"), { width: video.videoWidth, height: video.videoHeight });
  canvas.getContext("2d")?.drawImage(video, 0, 0);
  canvas.toBlob((picture) => {
    if (!picture) return;
    const href = URL.createObjectURL(picture);
    Object.assign(document.createElement("a"), { href, download: `${screen.camera.stream}_${fileNameText(time)}.png` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  });
}

/** Copies a link to the moment on screen, even if that is live. */
export async function copyLink({ transport, selection }: Session) {
  const url = new URL(currentUrl(transport, selection.peek()), location.href);
  if (!url.searchParams.has("t")) url.searchParams.set("t", rfc3339(transport.time.peek()));
  try {
    await navigator.clipboard.writeText(url.href);
    transport.remark.value = { text: "Link copied" };
  } catch {
    prompt("Copy this link", url.href); // there is no clipboard over plain HTTP
  }
}

export function toggleFullScreen() {
  const change = document.fullscreenElement ? document.exitFullscreen() : document.querySelector(".watch")?.requestFullscreen?.();
  change?.catch(() => {}); // the browser says why itself
}
