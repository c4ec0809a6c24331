// Arithmetic on the viewer's wall clock, on which an hour can repeat or be missing.
import { DAY, MINUTE } from "./format";

const offsetAt = (time: number) => -new Date(time).getTimezoneOffset() * MINUTE;

/** What the wall clock reads at a time, as if it were UTC. */
export const reading = (time: number) => time + offsetAt(time);

/** The times at which the wall clock has a reading: none in a skipped hour, two in a repeated one. */
export function timesOf(clock: number): number[] {
  const offsets = new Set([offsetAt(clock - DAY), offsetAt(clock + DAY)]);
  return [...offsets].map((offset) => clock - offset).filter((time) => reading(time) === clock);
}

export const isRepeated = (time: number) => timesOf(reading(time)).length > 1;

/** The start of the day that is a number of days after that of a time. */
export function dayStart(time: number, later = 0): number {
  const date = new Date(time);
  return new Date(date.getFullYear(), date.getMonth(), date.getDate() + later).getTime();
}

export function monthStart(time: number, later = 0): number {
  const date = new Date(time);
  return new Date(date.getFullYear(), date.getMonth() + later).getTime();
}

/** The wall clock as 2024-01-01T08:00:00.000. */
export const readingText = (time: number) => new Date(reading(time)).toISOString().slice(0, -1);

/** A time for a file's name, with the offset that keeps it unambiguous. */
export function fileNameText(time: number): string {
  const offset = offsetAt(time);
  const digits = new Date(Math.abs(offset)).toISOString().slice(11, 16);
  return `${readingText(time)}${offset < 0 ? "-" : "+"}${digits}`.replaceAll(":", "");
}
