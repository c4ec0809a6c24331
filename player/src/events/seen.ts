import { effect, signal } from "@preact/signals";
import { api } from "../api";
import type { Camera } from "../cameras";
import type { Transport } from "../engine/transport";
import { MINUTE, rfc3339, SECOND } from "../time/format";
import { serverNow } from "../time/server";
import { type Detection, eventsUrl, type Size } from "./queries";
import { BRIDGE, type Shown, trackKey, Tracks } from "./tracks";

const BLOCK = 10 * SECOND;
/** What is on screen is asked for again this often, as events can be written late. */
const REFRESH = 5 * SECOND;
/** Events that are older than this on arrival are about the past, and say nothing of how live the detector is. */
const LONGEST_LAG = 10 * SECOND;
const LAG_MEMORY = MINUTE;

export const boxesOn = signal(localStorage.getItem("boxes") !== "off");

export function toggleBoxes() {
  boxesOn.value = !boxesOn.value;
  localStorage.setItem("boxes", boxesOn.value ? "on" : "off");
}

interface Block {
  tracks: Tracks;
  /** Infinite while it is being loaded. */
  loadedAt: number;
}

/** What was seen by one camera around the time on screen. */
export class Seen {
  /** Whether it has events at all. The timeline finds that out. */
  readonly available = signal(false);
  /** Changes whenever the boxes may have. */
  version = 0;

  private readonly blocks = new Map<number, Block>();
  private recent: { detection: Detection; time: number; arrived: number; lag: number }[] = [];
  private worst = { lag: 0, at: 0 };

  constructor(readonly camera: Pick<Camera, "scope" | "stream">) {}

  /** How old a frame must be for its boxes to be known. */
  get lag(): number {
    return this.worst.lag;
  }

  /** Keeps the events for a time loaded, and those that follow. */
  prepare(time: number) {
    const number = Math.floor(time / BLOCK);
    for (const other of this.blocks.keys()) if (Math.abs(other - number) > 2) this.blocks.delete(other);
    if (Date.now() - (this.blocks.get(number)?.loadedAt ?? 0) > REFRESH) void this.load(number);
    if (!this.blocks.has(number + 1) && (number + 1) * BLOCK < serverNow() + SECOND) void this.load(number + 1);
  }

  at(time: number, recorded: Size): Shown[] {
    return this.blocks.get(Math.floor(time / BLOCK))?.tracks.at(time, recorded) ?? [];
  }

  private async load(number: number) {
    const block = this.blocks.get(number) ?? { tracks: new Tracks(), loadedAt: 0 };
    this.blocks.set(number, block);
    block.loadedAt = Infinity;
    const asked = serverNow();
    const filter = { camera: this.camera.stream, begin: rfc3339(number * BLOCK - BRIDGE), end: rfc3339((number + 1) * BLOCK + BRIDGE) };
    // The tile says so if the server is away, and the next refresh tries again.
    const reply = await api<{ detections: Detection[] }>(eventsUrl(this.camera.scope, "/detections", filter)).catch(() => undefined);
    block.loadedAt = Date.now();
    if (!reply) return;
    block.tracks = new Tracks();
    // A stay that lasts until now has not ended.
    for (const found of reply.detections) block.tracks.add(Date.parse(found.until ?? "") > asked - SECOND ? { ...found, until: undefined } : found);
    for (const { detection } of this.recent) block.tracks.add(detection);
    this.version++;
  }

  /** Takes a detection from the live feed. */
  arrive(detection: Detection) {
    const [time, now] = [Date.parse(detection.time), serverNow()];
    if (now - time > LONGEST_LAG) return;
    // A frame between two events needs the later one.
    const before = this.recent.findLast((other) => trackKey(other.detection) === trackKey(detection))?.time ?? time;
    const lag = detection.kind !== "moving" ? 0 : now - (time - before <= BRIDGE / 2 ? Math.min(before, time) : time);
    this.recent.splice(0, this.recent.findLastIndex(({ arrived }) => arrived < now - LONGEST_LAG) + 1);
    this.recent.push({ detection, time, arrived: now, lag });
    if (lag > this.worst.lag) this.worst = { lag, at: now };
    else if (lag > 0 && now - this.worst.at > LAG_MEMORY) this.worst = { lag: Math.max(...this.recent.map(({ lag }) => lag)), at: now };
    for (const { tracks } of this.blocks.values()) tracks.add(detection);
    this.version++;
  }
}

/** The Seen of each camera on a page. */
export class Sights {
  private readonly all = signal(new Map<string, Seen>());

  of(camera: Camera): Seen {
    const known = this.all.peek().get(camera.name);
    if (known) return known;
    const seen = new Seen(camera);
    this.all.value = new Map(this.all.peek()).set(camera.name, seen);
    return seen;
  }

  get available(): Seen[] {
    return [...this.all.value.values()].filter(({ available }) => available.value);
  }

  /** Follows the feeds while the page is live and in view: a browser has few connections. Returns what stops it. */
  start(transport: Transport): () => void {
    const visible = signal(!document.hidden);
    const onVisibility = () => (visible.value = !document.hidden);
    document.addEventListener("visibilitychange", onVisibility);
    const stop = effect(() => {
      const wanted = transport.live.value && boxesOn.value && visible.value ? this.available : [];
      const scopes = new Set(wanted.map(({ camera }) => camera.scope));
      const feeds = [...scopes].map((scope) => follow(scope, wanted.filter(({ camera }) => camera.scope === scope)));
      return () => feeds.forEach((close) => close());
    });
    return () => {
      stop();
      document.removeEventListener("visibilitychange", onVisibility);
    };
  }
}

/** Returns what closes the feed. */
function follow(scope: string, cameras: Seen[]): () => void {
  const open = () => {
    const opened = new EventSource(eventsUrl(scope, "/live", { camera: cameras.map(({ camera }) => camera.stream) }));
    opened.onmessage = ({ data }) => {
      const detection: Detection = JSON.parse(data);
      cameras.find(({ camera }) => camera.stream === detection.camera)?.arrive(detection);
    };
    return opened;
  };
  let feed = open();
  // A browser gives up for good on an error reply, such as 503 while the store is away.
  const timer = setInterval(() => feed.readyState === EventSource.CLOSED && (feed = open()), REFRESH);
  return () => {
    clearInterval(timer);
    feed.close();
  };
}
