import { clamp, SECOND } from "../time/format";

// All in seconds of media.
const LEAST_CUSHION = 0.04;
const CUSHION_WITH_SOUND = 0.4;
const MOST_CUSHION = 0.5;
const JUMP_BEYOND = 1.5;

/** A jump decodes from a key frame. A machine that is too slow for that must get to play in between. */
const BETWEEN_JUMPS = 5 * SECOND;

/**
 * Keeps live video as near to the newest picture as plays smoothly. The cushion is what is left
 * to show when the next picture arrives. It grows when playback runs dry, and shrinks slowly.
 */
export class LiveEdge {
  private readonly least: number;
  private leanest = Infinity;
  private judgedAt = performance.now();
  private jumpedAt = -Infinity;
  cushion: number;
  /** How much more is kept back on request. */
  delay = 0;

  constructor(
    private readonly video: HTMLVideoElement,
    sound: boolean,
  ) {
    this.cushion = this.least = sound ? CUSHION_WITH_SOUND : LEAST_CUSHION;
    video.onwaiting = () => {
      if (!video.seeking) this.cushion = Math.min(this.cushion + 0.02, MOST_CUSHION);
    };
  }

  /** Call it as pictures arrive, with the media time at which the earlier ones end. */
  arrival(end: number) {
    const { video } = this;
    this.leanest = Math.min(this.leanest, end - video.currentTime);
    if (video.seeking || performance.now() - this.judgedAt < SECOND / 2) return;
    const excess = this.leanest - this.cushion - this.delay;
    const jump = excess > JUMP_BEYOND && performance.now() - this.jumpedAt > BETWEEN_JUMPS;
    if (jump) {
      video.currentTime = end - this.cushion - this.delay;
      this.jumpedAt = performance.now();
    }
    video.playbackRate = jump || Math.abs(excess) < 0.02 ? 1 : 1 + clamp(excess, this.delay ? -0.3 : -0.1, 0.5);
    this.cushion = Math.max(this.least, this.cushion * 0.96);
    this.leanest = Infinity;
    this.judgedAt = performance.now();
  }

  close() {
    this.video.onwaiting = null;
  }
}
