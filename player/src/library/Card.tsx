import { Film } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { Camera, Recording } from "../cameras";
import { drawKeyFrame } from "../keyFrame";
import { SECOND } from "../time/format";
import { useVisible } from "../useVisible";
import { playerUrl } from "../watch/address";

const REFRESH = 10 * SECOND;

export function trackText({ video, audio }: Recording): string[] {
  return [video?.width && `${video.width}×${video.height}`, video?.codec, audio?.codec].filter((text) => typeof text === "string");
}

interface Props {
  camera: Camera;
  title: string;
  /** Beside the title. */
  aside: ComponentChildren;
  lines: string[];
}

/** A recording in a list, with its latest key frame. */
export function Card({ camera, title, aside, lines }: Props) {
  return (
    <article class="card recording" data-camera={camera.name}>
      <Thumbnail camera={camera} />
      <div>
        <header>
          <h3>
            <a href={playerUrl(camera)}>{title}</a>
          </h3>
          {aside}
        </header>
        {lines.map((line) => <p key={line}>{line}</p>)}
      </div>
    </article>
  );
}

function Thumbnail({ camera }: { camera: Camera }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const visible = useVisible(canvas);
  const age = camera.end && Math.floor(Date.parse(camera.end) / REFRESH);

  useEffect(() => {
    const abort = new AbortController();
    // Without a picture the icon shows; the player says why.
    if (visible && camera.video) drawKeyFrame(canvas.current!, camera, undefined, abort.signal).catch(() => {});
    return () => abort.abort();
  }, [visible, age, camera.video?.codecString]);

  return (
    <div class="thumbnail">
      <Film size={28} strokeWidth={1.5} />
      <canvas ref={canvas} width={0} height={0} />
    </div>
  );
}
