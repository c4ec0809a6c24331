import { ChevronLeft, ChevronRight } from "lucide-preact";
import { useState } from "preact/hooks";
import { type Camera, extentOf, extentOfAll, loadGaps } from "../cameras";
import { dateText, formatter, lengthText, type Range, zoneText } from "../time/format";
import { dayStart, monthStart, readingText, timesOf } from "../time/local";
import { Button, Dialog, IconButton, Notice } from "../ui";
import { useLoad } from "../useLoad";

const monthText = formatter({ month: "long", year: "numeric" });
const weekdayText = formatter({ weekday: "short" });

const overlap = (a: Range, b: Range) => Math.max(0, Math.min(a.end, b.end) - Math.max(a.begin, b.begin));

function daysOf(month: number): Range[] {
  const count = new Date(monthStart(month, 1) - 1).getDate();
  return Array.from({ length: count }, (_, day) => ({ begin: dayStart(month, day), end: dayStart(month, day + 1) }));
}

/** How much video each day of a month has, on the camera that has most. */
async function loadRecorded(cameras: Camera[], month: number, signal: AbortSignal): Promise<number[]> {
  const days = daysOf(month);
  const each = cameras.map(async (camera) => {
    const gaps = await loadGaps(camera, { begin: month, end: monthStart(month, 1) }, 3000, signal);
    const missing = (day: Range) => gaps.reduce((sum, gap) => sum + (overlap(day, gap) * gap.missing) / (gap.end - gap.begin || 1), 0);
    return days.map((day) => overlap(day, extentOf(camera) ?? { begin: 0, end: 0 }) - missing(day));
  });
  const recorded = await Promise.all(each);
  return days.map((_, day) => Math.round(Math.max(...recorded.map((lengths) => lengths[day] ?? 0))));
}

interface Props {
  cameras: Camera[];
  time: number;
  onGo(time: number): void;
  onClose(): void;
}

/** Picks a day and a time on the viewer's wall clock. */
export function Calendar({ cameras, time, onGo, onClose }: Props) {
  const [month, setMonth] = useState(monthStart(time));
  const [day, setDay] = useState(dayStart(time));
  const [clock, setClock] = useState(readingText(time).slice(11, 19));
  const { value: recorded, error } = useLoad((signal) => loadRecorded(cameras, month, signal), [month]);

  const extent = extentOfAll(cameras);
  const blanks = (new Date(month).getDay() + 6) % 7;
  const times = timesOf(Date.parse(`${readingText(day).slice(0, 11)}${clock}Z`));
  const submit = (event: Event) => {
    event.preventDefault();
    if (times[0] !== undefined) onGo(times[0]);
  };
  return (
    <Dialog title="Go to a date and time" onClose={onClose}>
      <form class="calendar stack" onSubmit={submit}>
        <header>
          <IconButton label="Previous month" icon={ChevronLeft} disabled={month <= extent.begin} onClick={() => setMonth(monthStart(month, -1))} />
          <b>{monthText(month)}</b>
          <IconButton label="Next month" icon={ChevronRight} disabled={monthStart(month, 1) > extent.end} onClick={() => setMonth(monthStart(month, 1))} />
        </header>
        <div class="days">
          {Array.from({ length: 7 }, (_, column) => <small key={column}>{weekdayText(dayStart(month, column - blanks))}</small>)}
          {daysOf(month).map(({ begin, end }, index) => {
            const length = recorded?.[index] ?? 0;
            const style = { "--share": length / (end - begin), gridColumnStart: index === 0 ? blanks + 1 : undefined };
            const title = `${dateText(begin)}: ${length > 0 ? lengthText(length) : "no video"}`;
            return (
              <button key={begin} type="button" style={style} title={title} disabled={length <= 0} aria-pressed={begin === day} onClick={() => setDay(begin)}>
                {index + 1}
              </button>
            );
          })}
        </div>
        <Notice>{error}</Notice>
        <Notice tone="warning">
          {times.length > 1 && "The clocks went back, so this time came twice."}
        </Notice>
        <Notice tone="warning">{clock !== "" && times.length === 0 && "The clocks went forward, so this time was skipped."}</Notice>
        <footer class="row">
          <input type="time" autofocus step={1} aria-label="Time" value={clock} onInput={(event) => setClock(event.currentTarget.value)} />
          {times.length > 1 ? (
            times.map((time, index) => (
              <Button key={time} kind="primary" onClick={() => onGo(time)}>
                {index === 0 ? "First" : "Second"} ({zoneText(time)})
              </Button>
            ))
          ) : (
            <Button kind="primary" type="submit" disabled={times.length === 0}>
              Go
            </Button>
          )}
        </footer>
      </form>
    </Dialog>
  );
}
