import { useEffect, useRef, useState } from "preact/hooks";
import { type Camera, extentOf, type Gap } from "../cameras";
import { drawKeyFrame } from "../keyFrame";
import { lengthText, momentText } from "../time/format";

interface Props {
  camera: Camera;
  time: number;
  gaps: Gap[];
  named: boolean;
}

/** The picture under the pointer. One request runs at a time, and the next is for wherever the pointer is by then. */
export function Preview({ camera, time, gaps, named }: Props) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const [drawn, setDrawn] = useState<{ key: string; ok: boolean }>();
  const busy = useRef(false);

  const extent = extentOf(camera);
  const gap = gaps.find(({ begin, end, missing }) => time >= begin && time < end && missing > (end - begin) / 2);
  const covered = extent !== undefined && time >= extent.begin && time < extent.end && !gap;
  const key = `${camera.name} ${time}`;

  useEffect(() => {
    if (!covered || busy.current || drawn?.key === key || !canvas.current) return;
    busy.current = true;
    const settle = (ok: boolean) => () => {
      busy.current = false;
      setDrawn({ key, ok });
    };
    drawKeyFrame(canvas.current, camera, time).then(settle(true), settle(false));
  }, [key, covered, drawn]);

  return (
    <>
      <canvas ref={canvas} width={0} height={0} hidden={!covered || !drawn?.ok} />
      {named && <b>{camera.stream}</b>}
      <span>{momentText(time)}</span>
      {!covered && <span class="muted">{gap ? `No video for ${lengthText(gap.missing)}` : "No video"}</span>}
    </>
  );
}
