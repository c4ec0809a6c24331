import { rfc3339 } from "../time/format";
import { LiveEdge } from "./liveEdge";
import { type Picture, Pictures } from "./pictures";
import { damaged, hasPicture, isBuffered, lost, type Order, type Outputs, type Playback, run, unplayable } from "./playback";
import { connect, type Feed, type Notice } from "./socket";
import { TrackBuffer } from "./trackBuffer";

// All in seconds of media.
const LIVE_IN_FLIGHT = 2;
const AHEAD = 4;
const BEHIND = 10;
const UNSUPPORTED_FORMAT = 422;

/**
 * Plays frames that the server pushes, live or recorded. Sound has an element of its own that
 * follows the video's, so that sound which is late or missing never holds up the picture.
 */
export class Pushed implements Playback {
  private readonly feed: Feed;
  private readonly pictures = new Pictures();
  private readonly video: TrackBuffer;
  private readonly audio?: TrackBuffer;
  private readonly edge?: LiveEdge;
  private credit = 0;
  private started = false;
  private idle = false;

  constructor(
    private readonly order: Order,
    private readonly outputs: Outputs,
  ) {
    const { recording, at, sound, keysOnly } = order;
    const { scope, stream } = recording;
    this.feed = connect().open({ scope, stream, at: at && rfc3339(at), sound, keysOnly }, (notice, media) => this.receive(notice, media));
    outputs.video.muted = true;
    this.video = new TrackBuffer(outputs.video, "video", () => outputs.fail(damaged));
    if (sound) this.audio = new TrackBuffer(outputs.audio, "audio", () => this.audio?.close());
    if (at === undefined) this.edge = new LiveEdge(outputs.video, sound);
  }

  private receive(notice: Notice, media: Uint8Array<ArrayBuffer>) {
    switch (notice.type) {
      case "init":
        if (notice.kind === "audio") this.audio?.initialize(notice.track, media);
        else if (!this.video.initialize(notice.track, media)) this.outputs.fail(unplayable(notice.track.codec));
        return;
      case "media":
        this[notice.kind]?.append(media);
        return notice.pictures && this.note(notice.pictures);
      case "ready":
        return this.video.enqueue(() => this.start());
      case "idle":
        this.idle = true;
        return this.edge ?? this.video.end();
      case "error":
        return this.outputs.fail({ kind: notice.status === UNSUPPORTED_FORMAT ? "format" : "refused", message: notice.error });
      case "lost":
        return this.outputs.fail(lost);
    }
  }

  private note(pictures: Picture[]) {
    const { video } = this.outputs;
    if (this.started) this.edge?.arrival(this.pictures.end);
    // A decoder that has been told of the end takes more only after a seek.
    if (this.idle && !this.edge) this.video.enqueue(() => (video.currentTime = video.currentTime));
    this.idle = false;
    for (const picture of pictures) this.pictures.add(picture);
    if (this.edge) this.allow(this.pictures.end + LIVE_IN_FLIGHT);
  }

  private start() {
    const { pictures, edge, order, outputs } = this;
    const { buffered } = outputs.video;
    if (buffered.length === 0) return outputs.fail(damaged);
    const newest = buffered.end(buffered.length - 1) - (edge?.cushion ?? 0);
    outputs.video.currentTime = order.at === undefined ? Math.max(pictures.begin, newest) : pictures.mediaAt(order.at);
    this.started = true;
  }

  private allow(until: number) {
    if (Math.abs(until - this.credit) > 0.5) this.feed.credit((this.credit = until));
  }

  position() {
    const { video } = this.outputs;
    return this.started && hasPicture(video) ? this.pictures.timeAt(video.currentTime) : undefined;
  }

  takenAt(media: number) {
    return this.pictures.takenAt(media);
  }

  holdBack(seconds: number) {
    if (this.edge) this.edge.delay = seconds;
  }

  drained() {
    return this.idle && (this.edge !== undefined || this.outputs.video.ended);
  }

  holds(time: number) {
    return this.pictures.holds(time);
  }

  seek(time: number) {
    const media = this.pictures.mediaAt(time);
    const possible = this.started && this.pictures.covers(time) && isBuffered(this.outputs.video, media);
    if (possible) this.outputs.video.currentTime = media;
    return possible;
  }

  neighbour(time: number, direction: -1 | 1) {
    return this.pictures.neighbour(time, direction);
  }

  tend() {
    const { video } = this.outputs;
    if (!this.started || video.seeking) return;
    if (!this.edge) this.allow(video.currentTime + AHEAD * Math.max(1, video.playbackRate));
    if (video.currentTime - this.pictures.begin > 2 * BEHIND && this.pictures.dropBefore(video.currentTime - BEHIND)) {
      for (const track of [this.video, this.audio]) track?.removeBefore(this.pictures.begin - 0.001);
    }
    if (this.audio) this.followWithSound();
  }

  private followWithSound() {
    const { video, audio } = this.outputs;
    if (video.paused || !isBuffered(audio, video.currentTime)) return audio.pause();
    const lag = video.currentTime - audio.currentTime;
    if (Math.abs(lag) > 0.3 && !audio.seeking) audio.currentTime = video.currentTime;
    run(audio, video.playbackRate * (Math.abs(lag) < 0.05 ? 1 : 1 + 0.08 * Math.sign(lag)));
  }

  close() {
    for (const part of [this.feed, this.video, this.audio, this.edge]) part?.close();
  }
}
