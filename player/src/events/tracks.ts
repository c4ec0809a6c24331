import { SECOND } from "../time/format";
import { type Box, type Detection, fractions, mapBox, type Size } from "./queries";

/** Between two events of an object that are this near, its box moves evenly. */
export const BRIDGE = 2 * SECOND;
/** With no event to move to, a box stays for this long. */
const LINGER = SECOND / 2;
/** Events give a frame's time only to the millisecond. */
const ROUNDING = 1.5;

/** A box on one frame, in fractions of it. */
export interface Shown {
  key: string;
  detection: Detection;
  box: Box;
}

/** An object's events in order. All that are not tracked share one track, on which each frame replaces the last. */
type Track = { time: number; detection: Detection }[];

export const trackKey = ({ stream, object }: Detection) => `${stream}/${object ?? ""}`;

export class Tracks {
  private readonly tracks = new Map<string, Track>();

  /** Takes a detection, unless it has it. They may come in any order. */
  add(detection: Detection) {
    const track = this.tracks.get(trackKey(detection)) ?? [];
    this.tracks.set(trackKey(detection), track);
    const time = Date.parse(detection.time);
    const place = track.findLastIndex((other) => other.time <= time) + 1;
    const identity = ({ kind, box }: Detection) => JSON.stringify([kind, box]);
    for (let i = place - 1; track[i]?.time === time; i--) if (identity(track[i]!.detection) === identity(detection)) return;
    track.splice(place, 0, { time, detection });
  }

  /** The boxes on the frame that was taken at a time. */
  at(time: number, recorded: Size): Shown[] {
    return [...this.tracks].flatMap(([key, track]) => {
      const place = track.findLastIndex((other) => other.time <= time + ROUNDING);
      const [last, next] = [track[place], track[place + 1]];
      if (!last || last.detection.kind === "exit") return [];
      const { detection } = last;
      const box = fractions(detection, recorded);
      if (detection.kind === "stopped" || detection.kind === "parked") return time >= Date.parse(detection.until ?? "") ? [] : [{ key, detection, box }];
      if (detection.object && next && next.detection.kind !== "exit" && next.time - last.time <= BRIDGE) {
        const goal = fractions(next.detection, recorded);
        const share = Math.max(0, time - last.time) / (next.time - last.time);
        return [{ key, detection, box: mapBox((edge) => box[edge] + share * (goal[edge] - box[edge])) }];
      }
      if (time - last.time > LINGER) return [];
      const together = detection.object ? [last] : track.filter((other) => other.time === last.time);
      return together.map(({ detection }, i) => ({ key: i ? `${key}/${i}` : key, detection, box: fractions(detection, recorded) }));
    });
  }
}
