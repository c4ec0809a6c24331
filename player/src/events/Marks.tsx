import { useEffect, useRef } from "preact/hooks";
import { type Range, rfc3339, SECOND } from "../time/format";
import { useLoad } from "../useLoad";
import { classColour, type Count, loadCounts } from "./queries";
import type { Seen } from "./seen";

const WINDOWS = 1024;
// As shares of the lane.
const [LEAST_HEIGHT, MOST_HEIGHT] = [0.2, 0.7];
const REFRESH = 5 * SECOND;

/** Marks a lane where there were objects, in the colours of their classes, and taller where there were more. */
export function Marks({ seen, wanted, x }: { seen: Seen; wanted: Range; x(time: number): number }) {
  const { scope, stream } = seen.camera;
  const window = Math.max(SECOND, (wanted.end - wanted.begin) / WINDOWS);
  const filter = { camera: stream, begin: rfc3339(wanted.begin), end: rfc3339(wanted.end), window: `${window}ms` };
  const { value } = useLoad((signal) => loadCounts(scope, filter, signal), [scope, filter], Math.min(Math.max(REFRESH, window), 12 * REFRESH));
  useEffect(() => value && void (seen.available.value = value.sources > 0), [value]);
  const counts = useRef<Count[]>([]);
  counts.current = value?.windows ?? counts.current;

  const most = Math.max(1, ...counts.current.map(({ objects }) => objects));
  const paths = new Map<string, string>();
  for (const { begin, end, objects, classes } of counts.current) {
    if (x(end) <= x(begin)) continue;
    const [left, right] = [x(begin).toFixed(1), Math.max(x(end), x(begin) + 1.5).toFixed(1)];
    const height = LEAST_HEIGHT + ((MOST_HEIGHT - LEAST_HEIGHT) * objects) / most;
    let bottom = 1;
    for (const [name, count] of Object.entries(classes)) {
      const top = bottom - (height * count) / objects;
      paths.set(name, `${paths.get(name) ?? ""}M${left} ${bottom.toFixed(2)}V${top.toFixed(2)}H${right}V${bottom.toFixed(2)}z`);
      bottom = top;
    }
  }
  return (
    <g class="marks">
      {[...paths].map(([name, d]) => <path key={name} d={d} fill={classColour(name)} data-class={name} />)}
    </g>
  );
}
