import { Film } from "lucide-preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Camera } from "../cameras";
import { clamp, clockText, dayText, lengthText, SECOND } from "../time/format";
import { useVisible } from "../useVisible";
import { momentUrl } from "../watch/address";
import { withFrame } from "./frame";
import { type Box, boxStyle, classColour, confidenceText, fractions, type Sighting } from "./queries";

const [WIDTH, HEIGHT] = [480, 270];

/** An event's time is cut to the millisecond, which may fall in the frame before. */
const frameTime = (time: string) => Date.parse(time) + 1;

/** A sighting, as a link to where it begins. A sensor that is no recording has no picture and no link. */
export function Result({ sighting, camera }: { sighting: Sighting; camera?: Camera }) {
  const begin = frameTime(sighting.begin);
  const length = frameTime(sighting.end) - begin;
  return (
    <article class="card recording sighting" style={{ "--colour": classColour(sighting.class) }} data-class={sighting.class} data-object={sighting.object}>
      <Picture sighting={sighting} camera={camera} />
      <div>
        <header>
          <i class="dot" />
          <h3>{camera ? <a href={momentUrl(camera, begin)}>{sighting.class}</a> : sighting.class}</h3>
          <span class="muted" title="Confidence">
            {confidenceText(sighting)}
          </span>
        </header>
        <p>{[`${dayText(begin)}, ${clockText(begin)}`, length >= SECOND / 10 && lengthText(length)].filter(Boolean).join(" · ")}</p>
        <p>{camera ? sighting.camera : `${sighting.camera || "Unnamed sensor"} · not recorded`}</p>
      </div>
    </article>
  );
}

/** The frame of the most confident detection, drawn closer to a small object. */
function Picture({ sighting, camera }: { sighting: Sighting; camera?: Camera }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const visible = useVisible(canvas);
  const [drawn, setDrawn] = useState<{ time: string; box: Box }>();

  useEffect(() => {
    if (!visible || !camera || drawn?.time === sighting.time) return;
    const abort = new AbortController();
    withFrame(camera, frameTime(sighting.time), abort.signal, (video) => {
      if (canvas.current) setDrawn({ time: sighting.time, box: drawAround(canvas.current, video, sighting) });
    });
    return () => abort.abort();
  }, [visible, camera?.name, sighting.time]);

  return (
    <div class="thumbnail">
      <Film size={28} strokeWidth={1.5} />
      <canvas ref={canvas} width={WIDTH} height={HEIGHT} />
      {drawn && <div class="box" style={boxStyle(drawn.box)} />}
    </div>
  );
}

/** Returns where the box then lies, in fractions of the canvas. */
function drawAround(canvas: HTMLCanvasElement, video: HTMLVideoElement, sighting: Sighting): Box {
  const { videoWidth, videoHeight } = video;
  const box = fractions(sighting, { width: videoWidth, height: videoHeight });
  const filling = Math.max(WIDTH / videoWidth, HEIGHT / videoHeight);
  const fitting = Math.min(WIDTH / (videoWidth * (box.right - box.left)), HEIGHT / (videoHeight * (box.bottom - box.top)));
  const scale = clamp(0.6 * fitting, filling, 3 * filling);
  const [width, height] = [videoWidth * scale, videoHeight * scale];
  const x = clamp((WIDTH - (box.left + box.right) * width) / 2, WIDTH - width, 0);
  const y = clamp((HEIGHT - (box.top + box.bottom) * height) / 2, HEIGHT - height, 0);
  canvas.getContext("2d")?.drawImage(video, x, y, width, height);
  return { left: (x + box.left * width) / WIDTH, right: (x + box.right * width) / WIDTH, top: (y + box.top * height) / HEIGHT, bottom: (y + box.bottom * height) / HEIGHT };
}
