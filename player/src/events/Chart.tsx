import { useRef, useState } from "preact/hooks";
import { DAY, HOUR, lengthText, MINUTE, momentText, type Range, rfc3339, SECOND } from "../time/format";
import { reading } from "../time/local";
import { ticksFor } from "../timeline/ticks";
import { Notice } from "../ui";
import { useLoad } from "../useLoad";
import { useWidth } from "../useWidth";
import { classColour, type Count, type Filter, loadCounts } from "./queries";

const BAR_WIDTH = 11;
const WINDOWS = [
  ...[1, 2, 5, 10, 15, 30].flatMap((count) => [count * SECOND, count * MINUTE]),
  ...[1, 2, 3, 6, 12].map((count) => count * HOUR),
  ...[1, 2, 7, 30, 365].map((count) => count * DAY),
].sort((a, b) => a - b);

interface Props {
  scope: string;
  filter: Filter;
  range: Range;
  /** Changes when the counts may have. */
  version: string;
  onChoose(range: Range): void;
}

/** Distinct objects by window of time and class. A bar narrows the search to its window. */
export function Chart({ scope, filter, range, version, onChoose }: Props) {
  const plot = useRef<HTMLDivElement>(null);
  const width = useWidth(plot);
  const [pointed, setPointed] = useState<Count>();
  const window = WINDOWS.find((length) => (range.end - range.begin) / length <= width / BAR_WIDTH) ?? WINDOWS.at(-1)!;
  // Bars start at round times on the viewer's clock, unless the search starts later.
  const first = Math.floor(range.begin);
  const begin = filter.begin ? first : first - (reading(first) % Math.min(window, DAY));
  const end = begin + Math.max(1, Math.ceil((range.end - begin) / window)) * window;
  const asked = { ...filter, begin: rfc3339(begin), end: filter.end || rfc3339(end), window: `${window}ms` };
  const { value, error } = useLoad((signal) => loadCounts(scope, asked, signal), [scope, asked, version]);
  const kept = useRef<Count[]>([]);
  const counts = (kept.current = value?.windows ?? kept.current).filter((count) => count.begin >= begin && count.begin < end);

  const top = roundUp(Math.max(2, ...counts.map(({ objects }) => objects)));
  const left = (time: number) => `${((time - begin) / (end - begin)) * 100}%`;
  return (
    <section class="card chart">
      <header>
        <h2>Objects per {lengthText(window)}</h2>
        <p class="muted">{pointed ? describe(pointed) : "Choose a bar to narrow the search"}</p>
      </header>
      <Notice>{error}</Notice>
      <div class="scale">
        {[top, top / 2, 0].map((level) => <span key={level}>{level.toLocaleString()}</span>)}
      </div>
      <div class="plot" ref={plot} onPointerLeave={() => setPointed(undefined)}>
        {counts.map((count) => (
          <button
            key={count.begin}
            type="button"
            class="bar"
            style={{ left: left(count.begin), width: left(begin + window) }}
            aria-label={describe(count)}
            data-objects={count.objects}
            onPointerEnter={() => setPointed(count)}
            onFocus={() => setPointed(count)}
            onClick={() => onChoose(count)}
          >
            {Object.entries(count.classes).map(([name, objects]) => <i key={name} style={{ height: `${(objects / top) * 100}%`, background: classColour(name) }} />)}
          </button>
        ))}
      </div>
      <div class="ruler">
        {ticksFor({ begin, end }, width).map(({ time, label, major }) => (
          <span key={time} class={major ? "major" : undefined} style={{ left: left(time) }}>
            {label}
          </span>
        ))}
      </div>
    </section>
  );
}

const describe = ({ begin, classes }: Count) => `${momentText(begin)}: ${Object.entries(classes).map(([name, objects]) => `${objects} × ${name}`).join(", ")}`;

/** A round number that has a whole half. */
function roundUp(count: number): number {
  const unit = 2 * 10 ** Math.max(0, Math.floor(Math.log10(count / 2)));
  return Math.ceil(count / unit) * unit;
}
