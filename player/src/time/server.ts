// The server's clock, which dates the video. The viewer's own may be wrong.

const KEPT_READINGS = 200;
const offsets: number[] = [];
let offset = Date.now() - performance.now();

/** Takes a reading that has just arrived. The one that was least delayed on its way counts. */
export function noteServerTime(now: number) {
  if (offsets.push(now - performance.now()) > KEPT_READINGS) offsets.shift();
  offset = Math.max(...offsets);
}

export const serverNow = () => performance.now() + offset;
