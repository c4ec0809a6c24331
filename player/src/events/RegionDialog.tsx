import { useEffect, useRef, useState } from "preact/hooks";
import type { Camera } from "../cameras";
import { drawKeyFrame } from "../keyFrame";
import { clamp } from "../time/format";
import { Button, Dialog } from "../ui";
import { type Box, boxStyle } from "./queries";

const SMALLEST = 0.01;

function parseRegion(text: string): Box | undefined {
  const [left = 0, top = 0, right = 0, bottom = 0] = text.split(",").map(Number);
  return left < right && top < bottom && Math.max(right, bottom) <= 1 ? { left, top, right, bottom } : undefined;
}

interface Props {
  camera: Camera;
  region: string;
  /** Closing it chooses the region that it had. */
  onChoose(region: string): void;
}

export function RegionDialog({ camera, region, onChoose }: Props) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const anchor = useRef([0, 0]);
  const [box, setBox] = useState(parseRegion(region));
  // A region can be drawn without the picture.
  useEffect(() => void drawKeyFrame(canvas.current!, camera).catch(() => {}), []);

  const drag = (event: PointerEvent) => {
    const surface = canvas.current!;
    const area = surface.getBoundingClientRect();
    const [x, y] = [clamp((event.clientX - area.left) / area.width, 0, 1), clamp((event.clientY - area.top) / area.height, 0, 1)];
    if (event.type === "pointerdown") {
      anchor.current = [x, y];
      surface.setPointerCapture(event.pointerId);
    }
    if (!surface.hasPointerCapture(event.pointerId)) return;
    const [fromX = 0, fromY = 0] = anchor.current;
    const [left, top] = [Math.min(x, fromX, 1 - SMALLEST), Math.min(y, fromY, 1 - SMALLEST)];
    setBox({ left, top, right: Math.max(x, fromX, left + SMALLEST), bottom: Math.max(y, fromY, top + SMALLEST) });
  };
  const text = box && [box.left, box.top, box.right, box.bottom].map((edge) => Number(edge.toFixed(3))).join(",");
  return (
    <Dialog title="Region" onClose={() => onChoose(region)}>
      <div class="stack">
        <p class="muted">Drag over the picture. Only objects that touch the region are found.</p>
        <div class="region">
          <canvas ref={canvas} width={640} height={360} onPointerDown={drag} onPointerMove={drag} />
          {box && <div style={boxStyle(box)} />}
        </div>
        <div class="row end">
          <Button onClick={() => onChoose("")}>Whole picture</Button>
          <Button kind="primary" disabled={!text} onClick={() => onChoose(text ?? "")}>
            Use this region
          </Button>
        </div>
      </div>
    </Dialog>
  );
}
