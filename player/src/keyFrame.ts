import { request } from "./api";
import { type Camera, smallest, streamPath } from "./cameras";
import { rfc3339 } from "./time/format";

const [PAUSE, PATIENCE] = [20, 2000];

function canBeDrawn(video: HTMLVideoElement): boolean {
  const probe = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  probe?.drawImage(video, 0, 0, 1, 1);
  return probe?.getImageData(0, 0, 1, 1).data[3] !== 0;
}

/** Draws the key frame for a time, or the latest. It fails if there is none, or the browser cannot decode it. */
export async function drawKeyFrame(canvas: HTMLCanvasElement, camera: Camera, time?: number, signal?: AbortSignal) {
  const reply = await request(`/api/v1${streamPath(smallest(camera, time))}/preview.mp4${time ? `?at=${rfc3339(time)}` : ""}`, { signal });
  const file = URL.createObjectURL(await reply.blob());
  const video = Object.assign(document.createElement("video"), { muted: true, playsInline: true, preload: "auto" });
  try {
    await new Promise((resolve, reject) => Object.assign(video, { onloadeddata: resolve, onerror: reject, src: file }));
    // On a busy machine the picture can come a moment after that event.
    for (let waited = 0; waited < PATIENCE && !canBeDrawn(video); waited += PAUSE) await new Promise((resolve) => setTimeout(resolve, PAUSE));
    canvas.width = Math.min(video.videoWidth, 640);
    canvas.height = (canvas.width * video.videoHeight) / video.videoWidth;
    canvas.getContext("2d")?.drawImage(video, 0, 0, canvas.width, canvas.height);
  } finally {
    // Frees the decoder now rather than at some garbage collection.
    video.removeAttribute("src");
    video.load();
    URL.revokeObjectURL(file);
  }
}
