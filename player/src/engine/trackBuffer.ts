import type { Track } from "../cameras";
import type { Kind } from "./socket";

// Safari on an iPhone has only the managed kind.
const Source = globalThis.MediaSource ?? (globalThis as { ManagedMediaSource?: typeof MediaSource }).ManagedMediaSource;

type Bytes = Uint8Array<ArrayBuffer>;
type Step = Bytes[] | (() => void);

/** Feeds one track to a media element. A SourceBuffer does one thing at a time, so steps queue here. */
export class TrackBuffer {
  private readonly source = Source && new Source();
  private readonly steps: Step[] = [];
  private buffer?: SourceBuffer;
  private type = "";

  constructor(
    private readonly element: HTMLMediaElement,
    private readonly kind: Kind,
    private readonly onError: () => void,
  ) {
    if (!this.source) return;
    this.source.onsourceopen = () => this.work();
    element.onerror = onError;
    element.disableRemotePlayback = true;
    element.src = URL.createObjectURL(this.source);
  }

  /** Starts or changes the track, and says whether the browser can play it. */
  initialize(track: Track, init: Bytes): boolean {
    const type = `${this.kind}/mp4; codecs="${track.codecString}"`;
    if (!Source?.isTypeSupported(type)) return false;
    if (type !== this.type) {
      this.enqueue(() => {
        if (this.buffer) return this.buffer.changeType(type);
        this.buffer = this.source.addSourceBuffer(type);
        this.buffer.onupdateend = () => this.work();
      });
    }
    this.type = type;
    this.append(init);
    return true;
  }

  /** What arrives while the buffer is busy goes in with one call. */
  append(media: Bytes) {
    const last = this.steps.at(-1);
    if (Array.isArray(last)) last.push(media);
    else this.enqueue([media]);
  }

  removeBefore(media: number) {
    this.enqueue(() => this.buffer?.remove(0, media));
  }

  /** Makes the decoder give up the pictures that it holds back. */
  end() {
    this.enqueue(() => this.source.readyState === "open" && this.buffer && this.source.endOfStream());
  }

  /** Runs a step once those before it are done. */
  enqueue(step: Step) {
    this.steps.push(step);
    this.work();
  }

  close() {
    this.steps.length = 0;
    this.element.onerror = null;
    URL.revokeObjectURL(this.element.src);
    this.element.removeAttribute("src");
    this.element.load();
  }

  private work() {
    try {
      while (this.steps.length > 0 && this.source.readyState !== "closed" && !this.buffer?.updating) {
        const step = this.steps.shift();
        if (Array.isArray(step)) this.buffer?.appendBuffer(join(step));
        else step?.();
      }
    } catch {
      this.onError();
    }
  }
}

function join(parts: Bytes[]): Bytes {
  if (parts.length === 1 && parts[0]) return parts[0];
  const whole = new Uint8Array(parts.reduce((size, part) => size + part.length, 0));
  parts.reduce((at, part) => (whole.set(part, at), at + part.length), 0);
  return whole;
}
