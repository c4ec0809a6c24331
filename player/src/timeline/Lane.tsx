import { useRef } from "preact/hooks";
import { type Camera, extentOf, type Gap, loadGaps } from "../cameras";
import { Marks } from "../events/Marks";
import type { Seen } from "../events/seen";
import { clamp, type Range, SECOND } from "../time/format";
import { useLoad } from "../useLoad";

const STEPS = 4000;
const LIVE_REFRESH = 5 * SECOND;

/** A range around the view that changes only now and then, so that most pans and zooms need no request. */
function surrounding({ begin, end }: Range): Range {
  const unit = 2 ** Math.ceil(Math.log2(end - begin));
  const start = Math.floor(begin / unit) * unit;
  return { begin: start, end: start + 2 * unit };
}

interface Props {
  camera: Camera;
  seen: Seen;
  range: Range;
  width: number;
  /** Where the lane leaves its gaps for the preview. */
  known: Map<string, Gap[]>;
  /** Changes when the lane should be drawn again. */
  redraw: unknown;
}

/** Where one camera has video. A gap too short for a pixel still shows, faintly. */
export function Lane({ camera, seen, range, width, known }: Props) {
  const wanted = surrounding(range);
  const { value } = useLoad((signal) => loadGaps(camera, wanted, STEPS, signal), [camera.name, wanted, camera.live], camera.live ? LIVE_REFRESH : undefined);
  const gaps = useRef<Gap[]>([]);
  known.set(camera.name, (gaps.current = value ?? gaps.current));

  const perPixel = (range.end - range.begin) / width;
  const x = (time: number) => clamp((time - range.begin) / perPixel, -2, width + 2);
  const bar = ({ begin, end }: Range) => `M${x(begin).toFixed(1)} 0h${Math.max(1, x(end) - x(begin)).toFixed(1)}v1H${x(begin).toFixed(1)}z`;
  const visible = gaps.current.filter(({ begin, end }) => end > range.begin && begin < range.end);
  const bars = (whole: boolean) => visible.filter(({ missing }) => missing > perPixel / 2 === whole).map(bar).join("");
  const extent = extentOf(camera);
  return (
    <svg class="lane" viewBox={`0 0 ${width} 1`} preserveAspectRatio="none" data-camera={camera.name}>
      {extent && <path class="covered" d={bar(extent)} />}
      <path class="gaps" d={bars(true)} />
      <path class="gaps brief" d={bars(false)} />
      <Marks seen={seen} wanted={wanted} x={x} />
    </svg>
  );
}
