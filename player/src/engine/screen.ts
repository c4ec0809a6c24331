import { signal } from "@preact/signals";
import { type Camera, smallest } from "../cameras";
import { clamp, lengthText, momentText, type Range, SECOND } from "../time/format";
import { serverNow } from "../time/server";
import { PlainHls } from "./hls";
import { type Failure, type Order, type Playback, run } from "./playback";
import { Pushed } from "./pushed";
import { canPush } from "./socket";

/** What a tile says of its picture. Only "live" claims that it is current. */
export type State = "loading" | "live" | "delayed" | "silent" | "recorded" | "gap" | "failed" | "unplayable";

export interface Elements {
  video: HTMLVideoElement;
  audio: HTMLAudioElement;
  /** Holds the last picture while the next loads. */
  still: HTMLCanvasElement;
}

/** An older picture, or one that has stood for longer, is not live. */
const FRESH = 3 * SECOND;
/** Live video that arrives but does not move for this long is started afresh. */
const STUCK = 15 * SECOND;
const JUST_AFTER = SECOND / 2;
const RETRY_AFTER = { lost: SECOND, damaged: SECOND / 2, refused: 3 * SECOND, format: 0, codec: Infinity };

/** One camera's picture. It picks the stream and the way to play it, recovers from failures, and judges what it shows. */
export class Screen {
  readonly state = signal<State>("loading");
  readonly detail = signal("");
  /** Whether the video element has a picture from the present order. */
  readonly showing = signal(false);
  /** How far live video is to stay behind the newest picture. */
  delay = 0;

  private order?: Order;
  private playback?: Playback;
  private failure?: Failure & { at: number };
  /** Where the small stream was found to have no video. */
  private smallGap?: Range;
  private needsHls = false;
  private motion = { first: NaN, last: NaN, at: 0 };

  constructor(
    public camera: Camera,
    public small: boolean,
    readonly elements: Elements,
  ) {}

  /** Shows a time, or live video, from what is buffered if it can. */
  show(wish: Omit<Order, "recording">) {
    const recording = this.small && !this.inSmallGap(wish.at) ? smallest(this.camera, wish.at) : this.camera;
    const old = this.order;
    const alike = old?.recording.stream === recording.stream && old.sound === wish.sound && old.keysOnly === wish.keysOnly;
    if (alike && this.playback && (wish.at === undefined ? old.at === undefined : old.at !== undefined && this.playback.seek(wish.at))) return;
    this.failure = undefined;
    this.open({ ...wish, recording });
  }

  private inSmallGap(time?: number): boolean {
    return time !== undefined && this.smallGap !== undefined && time >= this.smallGap.begin && time < this.smallGap.end;
  }

  /** Shows the main stream where the small one has a gap or has ended, and the small one again after that. */
  bridgeSmallGap(time: number, speed: number) {
    const { order, smallGap } = this;
    const position = this.position();
    if (!order || !this.small || position === undefined) return;
    const onSmall = order.recording.stream !== this.camera.stream;
    const soon = time + Math.max(1, speed) * SECOND;
    if (onSmall && position > soon && !this.holds(soon) && !order.keysOnly) this.smallGap = { begin: time, end: position + SECOND };
    else if (!onSmall && smallGap && time >= smallGap.end) this.smallGap = undefined;
    else if (!onSmall || !this.drained() || smallest(this.camera, time + JUST_AFTER) !== this.camera) return;
    else this.smallGap = { begin: time, end: Infinity };
    this.show({ ...order, at: time });
  }

  private open(order: Order) {
    this.stop();
    this.order = order;
    this.motion = { first: NaN, last: NaN, at: Date.now() };
    const playback: Playback = new (canPush() && !this.needsHls ? Pushed : PlainHls)(order, {
      ...this.elements,
      fail: (failure) => this.playback === playback && this.fail(failure),
    });
    this.playback = playback;
  }

  private fail(failure: Failure) {
    this.stop();
    this.failure = { ...failure, at: Date.now() };
    this.needsHls ||= failure.kind === "format";
    const expected = failure.kind === "format" || (failure.kind === "lost" && (!failure.message || !canPush()));
    if (expected) this.failure.at = 0;
    else this.tell(failure.kind === "codec" ? "unplayable" : "failed", failure.message);
  }

  stop() {
    const { video, still } = this.elements;
    if (this.showing.peek() && video.videoWidth > 0) {
      still.width = Math.min(video.videoWidth, 960);
      still.height = (still.width * video.videoHeight) / video.videoWidth;
      still.getContext("2d")?.drawImage(video, 0, 0, still.width, still.height);
    }
    this.playback?.close();
    this.playback = undefined;
    this.showing.value = false;
    // The reason for a failure stays up while trying again.
    if (!this.failure) this.tell("loading");
  }

  private tell(state: State, detail = "") {
    this.state.value = state;
    this.detail.value = detail;
  }

  position = () => this.playback?.position();
  takenAt = (media: number) => this.playback?.takenAt?.(media) ?? this.position();
  drained = () => this.playback?.drained() ?? false;
  holds = (time: number) => this.playback?.holds(time) ?? false;
  neighbour = (time: number, direction: -1 | 1) => this.playback?.neighbour(time, direction);

  /** Whether other cameras should wait for this one. */
  get inStep(): boolean {
    return this.failure ? this.failure.kind === "lost" || this.failure.kind === "format" : !this.drained();
  }

  /** Keeps playback going, at a time if it has to start again. Returns the position. */
  private tend(time?: number): number | undefined {
    const { failure, order } = this;
    if (failure && order && !this.playback && Date.now() - failure.at >= RETRY_AFTER[failure.kind]) {
      const pastDamage = failure.kind === "damaged" ? Math.max(time ?? 0, order.at ?? 0) + 2 * SECOND : time;
      this.open({ ...order, at: time && pastDamage });
    }
    this.playback?.tend();
    const position = this.position();
    if (position !== undefined) {
      this.failure = undefined;
      this.showing.value = true;
    }
    return position;
  }

  followLive() {
    const position = this.tend();
    const { motion, order } = this;
    if (position !== undefined && position !== motion.last) this.motion = { first: motion.first || position, last: position, at: Date.now() };
    if (this.failure || !order) return;
    this.playback?.holdBack?.(this.delay / SECOND);
    if (position !== undefined) run(this.elements.video);
    this.judgeLive();
    // The small stream may have stopped while the main one goes on.
    if (this.state.peek() === "silent") this.show(order);
    else if (Date.now() - this.motion.at > STUCK) this.open(order);
  }

  private judgeLive() {
    const { first, last, at } = this.motion;
    const age = serverNow() - last;
    const moving = Date.now() - at < FRESH;
    if (age < FRESH && moving) this.tell("live");
    else if (this.drained()) this.tell("silent", last ? `The last picture is from ${momentText(last)}.` : "");
    else if (moving && last - first > SECOND / 2) this.tell("delayed", `${lengthText(Math.round(age / SECOND) * SECOND)} behind`);
    else this.tell("loading");
  }

  /** Keeps to a time that moves at a speed, which is 0 in a pause. A camera that is ahead slows down or waits. */
  followHistory(time: number, speed: number) {
    const position = this.tend(time);
    // Left running, it would run on from the end of a seek before anyone looked.
    if (position === undefined || !this.order) return this.elements.video.pause();
    const lead = position - time;
    const tolerance = Math.max(SECOND, (speed * SECOND) / 2);
    if (lead < -2 * tolerance && !this.drained() && speed > 0) return this.show({ ...this.order, at: time });

    const secondsAhead = speed > 0 ? lead / speed / SECOND : Infinity;
    const pace = secondsAhead > 0.4 ? 0 : Math.round(clamp(1.05 - 2 * secondsAhead, 0.3, 1) * 10) / 10;
    run(this.elements.video, speed * pace);
    if (lead > tolerance && !this.holds(time)) this.tell("gap", `It resumes on ${momentText(position)}.`);
    else if (lead < -2 * tolerance) this.tell("gap", `The last picture is from ${momentText(position)}.`);
    else this.tell("recorded");
  }
}
