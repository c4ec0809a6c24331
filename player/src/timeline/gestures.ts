import type { Signal } from "@preact/signals";
import type { Transport } from "../engine/transport";
import type { Range } from "../time/format";
import type { Viewport } from "./viewport";

/** A press that moves less than this many pixels is a click. */
const CLICK_SLACK = 4;

export interface Hover {
  time: number;
  /** How far down the lanes the pointer is, from 0 to 1. */
  depth: number;
}

interface Parts {
  viewport: Viewport;
  transport: Transport;
  selection: Signal<Range | undefined>;
  hover: Signal<Hover | undefined>;
}

/**
 * Listens on the timeline: a click seeks, a drag pans, the wheel or a pinch zooms, the playhead
 * scrubs, and a range's handles, or a drag with Shift, select. Returns what stops it.
 */
export function listenForGestures(element: HTMLElement, { viewport, transport, selection, hover }: Parts): () => void {
  /** Where each finger is, as a fraction of the width, and the time that it came down on. */
  const fingers = new Map<number, { fraction: number; time: number }>();
  let drag: { move(fraction: number): void; finish?(): void; startX: number; moved: boolean } | undefined;

  const fractionOf = ({ clientX }: MouseEvent) => (clientX - element.getBoundingClientRect().left) / element.clientWidth;

  function dragFor(event: PointerEvent, pressed: number): Pick<NonNullable<typeof drag>, "move" | "finish"> {
    const handle = (event.target as Element).closest<HTMLElement>("[data-handle]")?.dataset.handle;
    if (handle === "playhead") return { move: (fraction) => transport.scrub(viewport.timeAt(fraction)), finish: () => transport.scrub() };
    const fixed = handle ? selection.peek()?.[handle === "begin" ? "end" : "begin"] : event.shiftKey ? pressed : undefined;
    if (fixed === undefined) return { move: (fraction) => viewport.place(pressed, fraction) };
    return {
      move(fraction) {
        const time = viewport.timeAt(fraction);
        selection.value = { begin: Math.round(Math.min(fixed, time)), end: Math.round(Math.max(fixed, time)) };
      },
    };
  }

  function down(event: PointerEvent) {
    if (event.button !== 0) return;
    const fraction = fractionOf(event);
    const time = viewport.timeAt(fraction);
    fingers.set(event.pointerId, { fraction, time });
    drag?.finish?.();
    drag = fingers.size === 1 ? { ...dragFor(event, time), startX: event.clientX, moved: false } : undefined;
    element.setPointerCapture(event.pointerId);
  }

  function move(event: PointerEvent) {
    const fraction = fractionOf(event);
    const finger = fingers.get(event.pointerId);
    if (finger) finger.fraction = fraction;
    const [one, other] = fingers.values();
    if (one && other) viewport.place(one.time, one.fraction, Math.abs((one.time - other.time) / (one.fraction - other.fraction)) || viewport.span);
    if (drag && (drag.moved ||= Math.abs(event.clientX - drag.startX) > CLICK_SLACK)) drag.move(fraction);
    const lanes = element.querySelector(".lanes")?.getBoundingClientRect();
    hover.value = lanes && fingers.size === 0 ? { time: viewport.timeAt(fraction), depth: (event.clientY - lanes.top) / lanes.height } : undefined;
  }

  function up(event: PointerEvent) {
    if (drag?.moved) drag.finish?.();
    else if (drag && event.type === "pointerup") transport.seek(viewport.timeAt(fractionOf(event)));
    fingers.delete(event.pointerId);
    drag = hover.value = undefined;
  }

  function wheel(event: WheelEvent) {
    event.preventDefault();
    const fraction = fractionOf(event);
    const unit = event.deltaMode === event.DOM_DELTA_PIXEL ? 1 : 32;
    viewport.place(viewport.timeAt(fraction), fraction - (event.deltaX * unit) / element.clientWidth, viewport.span * 2 ** ((event.deltaY * unit) / 250));
  }

  const abort = new AbortController();
  const options = { signal: abort.signal, passive: false };
  element.addEventListener("pointerdown", down, options);
  element.addEventListener("pointermove", move, options);
  element.addEventListener("pointerup", up, options);
  element.addEventListener("pointercancel", up, options);
  element.addEventListener("pointerleave", () => (hover.value = undefined), options);
  element.addEventListener("wheel", wheel, options);
  return () => abort.abort();
}
