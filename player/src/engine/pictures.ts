import { clamp, SECOND } from "../time/format";

export interface Picture {
  /** Its start and length on the video element's timeline, in seconds. */
  media: number;
  duration: number;
  /** When it was taken. */
  time: number;
  key?: boolean;
}

/** Clocks that disagree by less than this do not make a gap between two pictures. */
const JITTER = 100;
/** Keeps a seek clear of a picture's edges, which browsers round. */
const MARGIN = 0.001;

/** The buffered pictures in display order. It maps media time, which has no gaps, to wall-clock time and back. */
export class Pictures {
  private readonly list: Picture[] = [];

  add(picture: Picture) {
    this.list.splice(this.list.findLastIndex(({ media }) => media < picture.media) + 1, 0, picture);
  }

  get begin(): number {
    return this.list[0]?.media ?? 0;
  }

  get end(): number {
    const last = this.list.at(-1);
    return last ? last.media + last.duration : 0;
  }

  /** When what shows at a media time was taken. */
  timeAt(media: number): number | undefined {
    const picture = this.list.findLast((picture) => picture.media <= media) ?? this.list[0];
    return picture && picture.time + clamp(media - picture.media, 0, picture.duration - 2 * MARGIN) * SECOND;
  }

  /** When the picture at a media time was taken. Browsers round the time at which one starts. */
  takenAt(media: number): number | undefined {
    return this.list.findLast((picture) => picture.media <= media + MARGIN / 2)?.time;
  }

  /** Where to show a time: in its picture, in the next one if it lies in a gap, or else in the last. */
  mediaAt(time: number): number {
    const at = this.indexAt(time);
    const [before, after] = [this.list[at], this.list[at + 1]];
    const picture = before && (!after || this.holds(time)) ? before : after;
    return picture ? picture.media + Math.max(MARGIN, Math.min((time - picture.time) / SECOND, picture.duration - MARGIN)) : 0;
  }

  holds(time: number): boolean {
    const picture = this.list[this.indexAt(time)];
    return picture !== undefined && time < picture.time + picture.duration * SECOND + JITTER;
  }

  /** Whether there are pictures on both sides of a time. */
  covers(time: number): boolean {
    const at = this.indexAt(time);
    return at >= 0 && at < this.list.length - 1;
  }

  /** A time inside the picture before or after the one that shows at a time. */
  neighbour(time: number, direction: -1 | 1): number | undefined {
    const at = this.indexAt(time);
    const shown = this.list[at];
    return this.list[at + direction]?.time ?? (shown && direction < 0 ? shown.time - 1 : undefined);
  }

  /** Drops what precedes the last key frame before a media time, and says whether there was any. */
  dropBefore(media: number): boolean {
    const key = this.list.findLastIndex((picture) => picture.key && picture.media <= media);
    return this.list.splice(0, key).length > 0;
  }

  private indexAt(time: number): number {
    return this.list.findLastIndex((picture) => picture.time <= time);
  }
}
