import type { Camera } from "../cameras";
import { Screen } from "../engine/screen";
import { SECOND } from "../time/format";

const DECODERS = 3;
const PATIENCE = 20 * SECOND;
const LOOK_INTERVAL = 25;

const queues = Array.from({ length: DECODERS }, () => Promise.resolve());
let turn = 0;

/** Lends a video element that shows the very frame of a time, unless there is none. A few are decoded at once. */
export function withFrame(camera: Camera, time: number, signal: AbortSignal, use: (video: HTMLVideoElement) => void) {
  const queue = turn++ % DECODERS;
  queues[queue] = queues[queue]!.then(() => (signal.aborted ? undefined : decode(camera, time, signal, use))).catch(console.warn);
}

async function decode(camera: Camera, time: number, signal: AbortSignal, use: (video: HTMLVideoElement) => void) {
  const video = document.createElement("video");
  const screen = new Screen(camera, false, { video, audio: document.createElement("audio"), still: document.createElement("canvas") });
  screen.show({ at: time, sound: false, keysOnly: false });
  try {
    for (const end = Date.now() + PATIENCE; screen.state.peek() === "loading" && !signal.aborted && Date.now() < end; ) {
      await new Promise((resolve) => setTimeout(resolve, LOOK_INTERVAL));
      screen.followHistory(time, 0);
    }
    if (screen.state.peek() === "recorded" && screen.holds(time)) use(video);
  } finally {
    screen.stop();
  }
}
