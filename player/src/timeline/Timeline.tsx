import { type Signal, useComputed, useSignal, useSignalEffect } from "@preact/signals";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { type Camera, extentOfAll, type Gap } from "../cameras";
import type { Transport } from "../engine/transport";
import type { Sights } from "../events/seen";
import { clamp, momentText, type Range, SECOND } from "../time/format";
import { useWidth } from "../useWidth";
import { type Hover, listenForGestures } from "./gestures";
import { Lane } from "./Lane";
import { Preview } from "./Preview";
import { ticksFor } from "./ticks";
import type { Viewport } from "./viewport";

interface Props {
  cameras: Camera[];
  transport: Transport;
  sights: Sights;
  viewport: Viewport;
  selection: Signal<Range | undefined>;
}

const percent = (fraction: number) => `${(clamp(fraction, -0.1, 1.1) * 100).toFixed(2)}%`;

export function Timeline({ cameras, transport, sights, viewport, selection }: Props) {
  const element = useRef<HTMLDivElement>(null);
  const hover = useSignal<Hover | undefined>(undefined);
  const known = useMemo(() => new Map<string, Gap[]>(), []);
  const width = useWidth(element);
  const range = viewport.range.value;

  useLayoutEffect(() => listenForGestures(element.current!, { viewport, transport, selection, hover }), []);
  useFollowing(transport, viewport);

  // A live lane grows, so it is drawn again as the clock moves on by a pixel or so.
  const second = useComputed(() => Math.floor(transport.time.value / clamp(viewport.span / 1000, 100, SECOND))).value;
  const ticks = useMemo(() => ticksFor(range, width), [range, width]);
  const extent = extentOfAll(cameras);
  return (
    <div
      ref={element}
      class="timeline"
      role="slider"
      tabIndex={0}
      aria-label="Timeline"
      aria-valuemin={extent.begin}
      aria-valuemax={extent.end}
      aria-valuenow={transport.time.peek()}
      aria-valuetext={momentText(transport.time.peek())}
      data-begin={range.begin}
      data-end={range.end}
    >
      <div class="track">
        <div class="ruler">
          {ticks.map(({ time, label, major }) => (
            <span key={time} class={major ? "major" : undefined} style={{ left: percent(viewport.fractionOf(time)) }}>
              {label}
            </span>
          ))}
        </div>
        <div class="lanes" style={{ "--lanes": cameras.length }}>
          {cameras.map((camera) => (
            <div key={camera.name}>
              <Lane camera={camera} seen={sights.of(camera)} range={range} width={width} known={known} redraw={camera.live && second} />
              {cameras.length > 1 && cameras.length <= 4 && <span>{camera.stream}</span>}
            </div>
          ))}
        </div>
        <Selection selection={selection} viewport={viewport} />
        <Playhead transport={transport} viewport={viewport} />
      </div>
      <Pointer hover={hover} viewport={viewport} cameras={cameras} known={known} />
    </div>
  );
}

/** Turns the page when the playhead leaves it, but leaves a viewer alone who has panned away. */
function useFollowing(transport: Transport, viewport: Viewport) {
  const last = useRef({ time: transport.time.peek(), jumps: 0 });
  useSignalEffect(() => {
    const now = { time: transport.time.value, jumps: transport.jumps.value };
    const jumped = now.jumps !== last.current.jumps;
    if (!viewport.shows(now.time) && (jumped || viewport.shows(last.current.time))) {
      viewport.place(now.time, transport.live.peek() ? 0.8 : jumped ? 0.5 : 0.2);
    }
    last.current = now;
  });
}

function Playhead({ transport, viewport }: Pick<Props, "transport" | "viewport">) {
  const style = useComputed(() => viewport.range.value && `left:${percent(Math.round(viewport.fractionOf(transport.time.value) * 2000) / 2000)}`);
  return <div class={transport.live.value ? "playhead live" : "playhead"} data-handle="playhead" style={style.value} />;
}

function Selection({ selection, viewport }: Pick<Props, "selection" | "viewport">) {
  const range = viewport.range.value && selection.value;
  if (!range) return null;
  return (
    <div class="selection" style={{ left: percent(viewport.fractionOf(range.begin)), right: percent(1 - viewport.fractionOf(range.end)) }}>
      <i data-handle="begin" />
      <i data-handle="end" />
    </div>
  );
}

function Pointer({ hover, viewport, cameras, known }: Pick<Props, "viewport" | "cameras"> & { hover: Signal<Hover | undefined>; known: Map<string, Gap[]> }) {
  if (!hover.value) return null;
  const { time, depth } = hover.value;
  const camera = cameras[clamp(Math.floor(depth * cameras.length), 0, cameras.length - 1)];
  return (
    <div class="pointer" style={{ "--at": percent(viewport.fractionOf(time)) }}>
      <div class="preview">{camera && <Preview camera={camera} time={time} gaps={known.get(camera.name) ?? []} named={cameras.length > 1} />}</div>
    </div>
  );
}
