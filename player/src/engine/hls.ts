import type Hls from "hls.js";
import type { ErrorData, Fragment } from "hls.js";
import { streamPath } from "../cameras";
import { HOUR, rfc3339, SECOND } from "../time/format";
import { damaged, type Failure, hasPicture, lost, type Order, type Outputs, type Playback, unplayable } from "./playback";

/** How much one playlist covers. Playback goes on with the next. */
const WINDOW = 6 * HOUR;
/** HLS says nothing of single pictures, so a step is one at the usual rate. */
const STEP = SECOND / 30;

/** Plays plain HLS, for when there is no WebSocket or the recording is MPEG-TS. */
export class PlainHls implements Playback {
  private hls?: Hls;
  private closed = false;
  private fragments: Fragment[] = [];

  constructor(
    private readonly order: Order,
    private readonly outputs: Outputs,
  ) {
    outputs.video.muted = !order.sound;
    import("hls.js").then(
      ({ default: library }) => this.closed || this.start(library),
      () => outputs.fail(lost),
    );
  }

  private start(Library: typeof Hls) {
    const { recording, at } = this.order;
    if (!Library.isSupported()) return this.outputs.fail(unplayable());
    // Low-latency requests are held open, and sixteen tiles would take all of a browser's connections.
    const hls = new Library({ lowLatencyMode: false, autoStartLoad: false, backBufferLength: 20, maxMaxBufferLength: 30, ...(at ? {} : nearTheEdge) });
    this.hls = hls;
    hls.on(Library.Events.LEVEL_UPDATED, (_, { details }) => (this.fragments = details.fragments));
    hls.once(Library.Events.LEVEL_LOADED, (_, { details }) => {
      this.fragments = details.fragments;
      hls.startLoad(at ? (this.mediaAt(at) ?? 0) : -1);
    });
    hls.on(Library.Events.ERROR, (_, error) => error.fatal && this.outputs.fail(this.explain(error)));
    hls.attachMedia(this.outputs.video);
    hls.loadSource(streamPath(recording) + (at ? `/m3u8?begin=${rfc3339(at)}&end=${rfc3339(at + WINDOW)}` : "/live.m3u8"));
  }

  private explain({ type, details, response, error }: ErrorData): Failure {
    console.warn("HLS:", details, error.message);
    if (/codec/i.test(details)) return unplayable(this.order.recording.video?.codec);
    if (type !== "networkError") return damaged;
    if (!response?.code) return lost;
    return { kind: "refused", message: response.code === 404 ? "There is no video at this time." : `The server answered ${response.code}.` };
  }

  private mediaAt(time: number): number | undefined {
    const fragment = this.fragments.findLast(({ programDateTime }) => programDateTime !== null && programDateTime <= time);
    const into = (time - (fragment?.programDateTime ?? 0)) / SECOND;
    return fragment && into < fragment.duration ? fragment.start + into + 0.001 : undefined;
  }

  position() {
    const { video } = this.outputs;
    const fragment = this.fragments.findLast(({ start }) => start <= video.currentTime) ?? this.fragments[0];
    return hasPicture(video) && fragment?.programDateTime ? fragment.programDateTime + (video.currentTime - fragment.start) * SECOND : undefined;
  }

  drained() {
    const { video } = this.outputs;
    const starved = video.readyState < video.HAVE_FUTURE_DATA && (this.fragments.at(-1)?.end ?? Infinity) - video.currentTime < 0.5;
    return video.ended || (this.order.at === undefined && starved);
  }

  holds(time: number) {
    return this.mediaAt(time) !== undefined;
  }

  seek(time: number) {
    const media = this.mediaAt(time);
    if (media !== undefined) this.outputs.video.currentTime = media;
    return media !== undefined;
  }

  neighbour(time: number, direction: -1 | 1) {
    return time + direction * STEP;
  }

  tend() {
    const { recording, at } = this.order;
    const more = at !== undefined && Date.parse(recording.end ?? "") > at + WINDOW;
    if (more && this.drained()) this.outputs.fail({ kind: "lost", message: "" });
  }

  close() {
    this.closed = true;
    this.hls?.destroy();
  }
}

const nearTheEdge = { liveSyncDurationCount: 2, liveMaxLatencyDurationCount: 4 };
