import { clockText, DAY, dayText, formatter, HOUR, MINUTE, minuteText, type Range, SECOND, zoneText } from "../time/format";
import { dayStart, isRepeated, reading } from "../time/local";

export interface Tick {
  time: number;
  label: string;
  /** It starts a day. */
  major: boolean;
}

const WEEK = 7 * DAY;
const MONTH = 30 * DAY;
const STEPS = [
  ...[1, 2, 5, 10, 15, 30].flatMap((count) => [count * SECOND, count * MINUTE]),
  ...[1, 2, 3, 6, 12, 24, 48].map((count) => count * HOUR),
  ...[WEEK, 2 * WEEK, MONTH, 3 * MONTH],
].sort((a, b) => a - b);
const LEAST_PIXELS_APART = 84;

const monthText = formatter({ month: "short", year: "numeric" });

/** Marks at round times of the viewer's wall clock. */
export function ticksFor({ begin, end }: Range, width: number): Tick[] {
  const step = STEPS.find((step) => (step / (end - begin)) * width >= LEAST_PIXELS_APART) ?? 6 * MONTH;
  return [...(step < DAY ? clockTicks(begin, end, step) : dayTicks(begin, end, step))];
}

function* clockTicks(begin: number, end: number, step: number): Generator<Tick> {
  // Every zone is a whole number of five minutes from UTC.
  const stride = Math.min(step, 5 * MINUTE);
  for (let time = Math.ceil(begin / stride) * stride; time < end; time += stride) {
    if (reading(time) % step !== 0) continue;
    const major = reading(time) % DAY === 0;
    const label = major ? dayText(time) : step < MINUTE ? clockText(time) : minuteText(time);
    yield { time, major, label: isRepeated(time) ? `${label} ${zoneText(time)}` : label };
  }
}

function* dayTicks(begin: number, end: number, step: number): Generator<Tick> {
  for (let time = dayStart(begin, 1); time < end; time = dayStart(time, 1)) {
    const date = new Date(time);
    const major = date.getDate() === 1;
    if (step < MONTH) {
      if (Math.floor(reading(time) / DAY + 3) % (step / DAY) === 0) yield { time, major, label: dayText(time) }; // weeks start on Monday
    } else if (major && date.getMonth() % (step / MONTH) === 0) yield { time, major, label: monthText(time) };
  }
}
