import { batch, signal } from "@preact/signals";
import { type Camera, extentOfAll, loadGaps } from "../cameras";
import { clamp, lengthText, SECOND } from "../time/format";
import { serverNow } from "../time/server";
import type { Screen } from "./screen";

export const SPEEDS = [0.25, 0.5, 1, 2, 4, 8, 16];

const TICK = 40;
/** From this speed on, only key frames are fetched. A wall starts at half of it. */
const KEYS_ONLY_SPEED = 8;

export interface Start {
  /** Absent for live video. */
  time?: number;
  stopAt?: number;
  paused: boolean;
  speed: number;
}

/**
 * The controls and the clock that all cameras on a page share. In history the clock is the
 * position of the camera that is furthest behind. So all wait for one that is loading, one that
 * meets a gap waits for the rest, and a gap that all have is skipped.
 */
export class Transport {
  readonly live = signal(false);
  readonly playing = signal(true);
  readonly speed = signal(1);
  readonly time = signal(0);
  readonly sound = signal(false);
  /** The camera that sound, snapshots, steps and ranges are for. */
  readonly chosen = signal("");
  /** Counts the viewer's jumps. */
  readonly jumps = signal(0);
  /** A passing remark. */
  readonly remark = signal<{ text: string } | undefined>(undefined);

  private readonly screens = new Set<Screen>();
  private stopAt?: number;
  private scrubbing = false;
  private scrubTarget?: number;
  private asleep = false;

  constructor(
    public cameras: Camera[],
    { time, stopAt, paused, speed }: Start,
  ) {
    this.live.value = time === undefined;
    this.time.value = this.inside(time ?? serverNow());
    this.playing.value = time === undefined || !paused;
    this.speed.value = time === undefined ? 1 : speed;
    this.stopAt = stopAt;
  }

  /** Starts the clock, and returns what stops it. */
  start(): () => void {
    const timer = setInterval(() => this.tick(), TICK);
    const onVisibility = () => this.tick();
    document.addEventListener("visibilitychange", onVisibility);
    return () => {
      clearInterval(timer);
      document.removeEventListener("visibilitychange", onVisibility);
    };
  }

  attach(screen: Screen): () => void {
    this.screens.add(screen);
    this.direct(screen);
    return () => {
      this.screens.delete(screen);
      screen.stop();
    };
  }

  get camera(): Camera | undefined {
    return this.cameras.find(({ name }) => name === this.chosen.value) ?? this.cameras[0];
  }

  get screen(): Screen | undefined {
    return [...this.screens].find(({ camera }) => camera.name === this.camera?.name);
  }

  get canBeLive(): boolean {
    return this.cameras.some(({ live, recording }) => live || recording);
  }

  private get keysOnly(): boolean {
    return this.playing.peek() && this.speed.peek() >= KEYS_ONLY_SPEED / (this.cameras.length > 4 ? 2 : 1);
  }

  private inside(time: number): number {
    const { begin, end } = extentOfAll(this.cameras);
    return Math.floor(clamp(time, begin, Math.max(begin, end - 1)));
  }

  private direct(screen: Screen) {
    const sound = this.sound.peek() && screen.camera.name === this.camera?.name && !this.keysOnly;
    screen.show({ at: this.live.peek() ? undefined : this.time.peek(), sound, keysOnly: this.keysOnly });
  }

  private change(alter: () => void) {
    batch(alter);
    for (const screen of this.screens) this.direct(screen);
    this.tick();
  }

  goLive() {
    this.change(() => {
      this.live.value = this.playing.value = true;
      this.speed.value = 1;
      this.time.value = serverNow();
      this.stopAt = undefined;
      this.jumps.value++;
    });
  }

  seek(time: number) {
    if (time > serverNow() - SECOND && this.canBeLive && this.playing.peek() && !this.scrubbing) return this.goLive();
    this.change(() => {
      this.live.value = false;
      this.time.value = this.inside(time);
      if (!this.scrubbing) this.jumps.value++;
    });
  }

  /** Shows times as fast as they load, until called without one. */
  scrub(time?: number) {
    this.scrubbing = time !== undefined;
    const target = time ?? this.scrubTarget;
    this.scrubTarget = time;
    if (time === undefined && target !== undefined) this.seek(target);
  }

  /** Goes by a length of video. Back across a gap, the gap does not count: playing would only skip it again. */
  async skip(length: number, from = this.time.peek()) {
    const time = Math.floor(from + length);
    const [camera, ...others] = this.cameras;
    const [gap] = length < 0 && camera && others.length === 0 ? await loadGaps(camera, { begin: time, end: time + 1 }, 1).catch(() => []) : [];
    this.seek(gap && time < gap.end ? gap.begin - Math.min(gap.end - time, -length) - 1 : time);
  }

  togglePlaying() {
    if (this.playing.peek()) return this.pause();
    const over = this.screens.size > 0 && [...this.screens].every((screen) => screen.drained());
    const wasKeysOnly = this.keysOnly;
    this.playing.value = true;
    if (over && !this.canBeLive) this.seek(0);
    else if (this.keysOnly !== wasKeysOnly) this.change(() => {});
  }

  private pause(time = this.time.peek()) {
    this.change(() => {
      this.time.value = this.inside(time);
      this.live.value = this.playing.value = false;
    });
  }

  setSpeed(speed: number) {
    const wasKeysOnly = this.keysOnly;
    this.speed.value = speed;
    if (this.live.peek() || this.keysOnly !== wasKeysOnly) this.change(() => (this.live.value &&= speed === 1));
  }

  step(direction: -1 | 1) {
    if (this.playing.peek()) return this.pause();
    const time = this.screen?.neighbour(this.time.peek(), direction);
    if (time === undefined) return;
    if (direction > 0) this.seek(time);
    else void this.skip(-1, time + 1);
  }

  setSound(sound: boolean, chosen = this.chosen.peek()) {
    const audible = sound || this.sound.peek();
    this.sound.value = sound;
    this.chosen.value = chosen;
    if (audible) this.change(() => {});
  }

  private tick() {
    // A hidden tab takes no video, and comes back to the live edge or to where it was.
    const hidden = document.hidden && !this.sound.peek();
    if (hidden !== this.asleep) {
      this.asleep = hidden;
      for (const screen of this.screens) hidden ? screen.stop() : this.direct(screen);
    }
    if (hidden) return;
    if (this.scrubTarget !== undefined && this.scrubTarget !== this.time.peek()) this.continueScrub(this.scrubTarget);
    if (this.live.peek()) this.tickLive();
    else this.tickHistory();
  }

  private continueScrub(target: number) {
    this.scrubTarget = this.inside(target);
    const loading = [...this.screens].some((screen) => screen.inStep && screen.position() === undefined);
    if (!loading && this.scrubTarget !== this.time.peek()) this.seek(this.scrubTarget);
  }

  private tickLive() {
    for (const screen of this.screens) screen.followLive();
    const state = this.screen?.state.peek();
    this.time.value = Math.floor((state === "live" || state === "delayed" ? this.screen?.position() : undefined) ?? serverNow());
  }

  private tickHistory() {
    const screens = [...this.screens];
    const speed = this.playing.peek() && !this.scrubbing ? this.speed.peek() : 0;
    const before = this.time.peek();
    for (const screen of screens) screen.bridgeSmallGap(before, speed);
    const slowest = Math.min(...screens.filter((screen) => screen.inStep).map((screen) => screen.position() ?? before));
    // In a pause the clock moves only to leave a gap.
    const moves = speed > 0 || (!this.scrubbing && !screens.some((screen) => screen.holds(before)));
    if (moves && slowest > before && slowest < Infinity) {
      this.time.value = Math.floor(slowest);
      if (slowest - before > 2 * SECOND * Math.max(1, speed)) this.remark.value = { text: `Skipped ${lengthText(slowest - before)} without video` };
    }
    const time = this.time.peek();
    for (const screen of screens) screen.followHistory(time, speed);
    if (speed === 0) return;

    const over = slowest === Infinity && screens.some((screen) => screen.drained());
    const caughtUp = speed > 1 && serverNow() - time < (this.keysOnly ? 6 : 1.5) * SECOND;
    if (this.stopAt !== undefined && before < this.stopAt && time >= this.stopAt) this.pause(this.stopAt);
    else if ((over || caughtUp) && this.canBeLive) this.goLive();
    else if (over) {
      this.playing.value = false;
      this.remark.value = { text: "End of the recording" };
    }
  }
}
