import { useEffect, useState } from "preact/hooks";
import type { Screen } from "../engine/screen";
import { SECOND } from "../time/format";
import { serverNow } from "../time/server";
import { boxStyle, classColour, confidenceText } from "./queries";
import type { Seen } from "./seen";
import type { Shown } from "./tracks";

/** Live video waits for its boxes, but stays young enough to be called live. */
const LONGEST_DELAY = 2 * SECOND;
/** Boxes that trail the picture by more than this are marked as late. */
const TOLERANCE = SECOND / 4;
const IDLE_REDRAW = SECOND / 10;

/** Draws what was detected over a tile's video, as each frame reaches the screen. */
export function Boxes({ screen, seen, live }: { screen: Screen; seen: Seen; live: boolean }) {
  const { video } = screen.elements;
  const [{ boxes, late }, setDrawn] = useState({ boxes: [] as Shown[], late: false });

  useEffect(() => {
    let media = video.currentTime;
    let drawn = "";
    const draw = () => {
      const taken = screen.showing.peek() ? screen.takenAt(media) : undefined;
      const time = taken && live ? Math.min(taken, serverNow() - seen.lag) : taken;
      screen.delay = live ? Math.min(seen.lag, LONGEST_DELAY) : 0;
      if (time) seen.prepare(time);
      if (drawn === (drawn = `${time} ${seen.version}`)) return;
      const size = { width: screen.camera.video?.width ?? video.videoWidth, height: screen.camera.video?.height ?? video.videoHeight };
      setDrawn(time && taken ? { boxes: seen.at(time, size), late: taken - time > TOLERANCE } : { boxes: [], late: false });
    };
    const onFrame: VideoFrameRequestCallback = (_, { mediaTime }) => {
      media = mediaTime;
      draw();
      request = video.requestVideoFrameCallback(onFrame);
    };
    let request = video.requestVideoFrameCallback(onFrame);
    const timer = setInterval(() => {
      // A browser may leave the callback out after a seek in a pause.
      if (video.paused && !video.seeking) media = video.currentTime;
      draw();
    }, IDLE_REDRAW);
    return () => {
      video.cancelVideoFrameCallback(request);
      clearInterval(timer);
      screen.delay = 0;
    };
  }, [screen, live]);

  return (
    <div class={late ? "boxes late" : "boxes"} style={{ "--shape": video.videoWidth / video.videoHeight || 1 }}>
      {boxes.map(({ key, detection, box }) => (
        <div
          key={key}
          class={`box${box.top < 0.06 ? " at-top" : ""}${box.left > 0.85 ? " at-right" : ""}`}
          style={{ ...boxStyle(box), "--colour": classColour(detection.class) }}
          data-class={detection.class}
          data-object={detection.object}
        >
          <span>
            {detection.class} <small>{confidenceText(detection)}</small>
          </span>
        </div>
      ))}
    </div>
  );
}
