import { signal } from "@preact/signals";
import { clamp, DAY, type Range, SECOND } from "../time/format";
import { serverNow } from "../time/server";

const NARROWEST = 5 * SECOND;
const WIDEST = 400 * DAY;

/** The stretch of time that the timeline shows. */
export class Viewport {
  readonly range = signal<Range>({ begin: 0, end: 0 });

  constructor({ begin, end }: Range) {
    this.place(end, 1, end - begin);
  }

  get span(): number {
    return this.range.peek().end - this.range.peek().begin;
  }

  timeAt = (fraction: number) => this.range.peek().begin + fraction * this.span;
  fractionOf = (time: number) => (time - this.range.peek().begin) / this.span;
  shows = (time: number) => Math.abs(this.fractionOf(time) - 0.5) <= 0.5;

  /** Puts a time at a fraction of the width. Most of the view stays in the past. */
  place(time: number, fraction: number, wantedSpan = this.span) {
    const span = clamp(wantedSpan, NARROWEST, WIDEST);
    const begin = clamp(time - fraction * span, 0, serverNow() - span / 2);
    this.range.value = { begin, end: begin + span };
  }

  /** Changes the span around a time, or around the middle if that is out of view. */
  zoomTo(span: number, around: number) {
    const fraction = this.shows(around) ? this.fractionOf(around) : 0.5;
    this.place(this.timeAt(fraction), fraction, span);
  }
}
