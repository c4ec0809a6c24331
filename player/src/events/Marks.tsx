import { useEffect, useRef } from "preact/hooks";
import { type Range, rfc3339, SECOND } from "../time/format";
import { useLoad } from "../useLoad";
import { classColour, type Count, loadCounts } from "./queries";
import type { Seen } from "./seen";

const WINDOWS = 1024;
const REFRESH = 5 * SECOND;

/** Marks a lane where there were objects, in the colour of the commonest class, and taller where there were more. */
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
    const [name] = Object.entries(classes).reduce((a, b) => (b[1] > a[1] ? b : a));
    const [left, right] = [x(begin).toFixed(1), Math.max(x(end), x(begin) + 1.5).toFixed(1)];
    if (x(end) > x(begin)) paths.set(name, `${paths.get(name) ?? ""}M${left} 1V${(0.8 - (0.4 * objects) / most).toFixed(2)}H${right}V1z`);
  }
  return (
    <g class="marks">
      {[...paths].map(([name, d]) => <path key={name} d={d} fill={classColour(name)} data-class={name} />)}
    </g>
  );
}
