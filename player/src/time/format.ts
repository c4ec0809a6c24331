// Times are Unix milliseconds everywhere. Only these functions and local.ts know of the viewer's zone.

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

export interface Range {
  begin: number;
  end: number;
}

export const clamp = (value: number, low: number, high: number) => Math.max(low, Math.min(high, value));

export const rfc3339 = (time: number) => new Date(time).toISOString();

export function formatter(options: Intl.DateTimeFormatOptions): (time: number) => string {
  return new Intl.DateTimeFormat(undefined, { hourCycle: "h23", ...options }).format;
}

const toMinute = { hour: "2-digit", minute: "2-digit" } as const;

export const minuteText = formatter(toMinute);
export const clockText = formatter({ ...toMinute, second: "2-digit" });
export const exactClockText = formatter({ ...toMinute, second: "2-digit", fractionalSecondDigits: 3 });
export const dayText = formatter({ month: "short", day: "numeric" });
export const dateText = formatter({ weekday: "short", year: "numeric", month: "short", day: "numeric" });

const zoned = new Intl.DateTimeFormat(undefined, { timeZoneName: "short" });

/** The zone's name at a time, which tells the two copies of a repeated hour apart. */
export const zoneText = (time: number) => zoned.formatToParts(time).find((part) => part.type === "timeZoneName")?.value ?? "";

export const momentText = (time: number) => `${dayText(time)}, ${clockText(time)} ${zoneText(time)}`;

/** A length of time in its two largest units, such as "3 h 20 min". */
export function lengthText(length: number): string {
  const rounded = Math.round(length / SECOND) * SECOND;
  const pair = (large: number, largeName: string, small: number, smallName: string) => {
    const rest = Math.floor((rounded % large) / small);
    return `${Math.floor(rounded / large)} ${largeName}${rest ? ` ${rest} ${smallName}` : ""}`;
  };
  if (rounded >= DAY) return pair(DAY, "d", HOUR, "h");
  if (rounded >= HOUR) return pair(HOUR, "h", MINUTE, "min");
  if (rounded >= MINUTE) return pair(MINUTE, "min", SECOND, "s");
  return `${length < 10 * SECOND ? Math.round(length / 100) / 10 : rounded / SECOND} s`;
}

export function sizeText(bytes: number): string {
  const power = clamp(Math.floor(Math.log10(bytes) / 3), 0, 5);
  return `${Number((bytes / 1000 ** power).toPrecision(3))} ${["B", "kB", "MB", "GB", "TB", "PB"][power]}`;
}
