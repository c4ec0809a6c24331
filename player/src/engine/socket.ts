// The one WebSocket that carries the frames of every tile. docs/player.md has the messages.
import { request } from "../api";
import type { Track } from "../cameras";
import { MINUTE, SECOND } from "../time/format";
import { noteServerTime } from "../time/server";
import type { Picture } from "./pictures";

export type Kind = "video" | "audio";

export type Notice =
  | { type: "init"; kind: Kind; track: Track }
  | { type: "media"; kind: Kind; pictures?: Picture[] }
  | { type: "ready" | "idle" }
  | { type: "error"; status: number; error: string }
  /** Not from the server: the connection has ended. */
  | { type: "lost" };

type Listener = (notice: Notice, media: Uint8Array<ArrayBuffer>) => void;

export interface Feed {
  /** Lets the server send up to a media time. */
  credit(until: number): void;
  close(): void;
}

/** The server speaks every two seconds. */
const SILENCE_LIMIT = 10 * SECOND;

const decoder = new TextDecoder();
let current: Connection | undefined;
let refusedAt = -Infinity;

/** False for a while after the server answered a request but not a WebSocket, as behind some proxies. */
export const canPush = () => Date.now() - refusedAt > MINUTE;

/** Connects ahead of need. */
export const connect = () => (current ??= new Connection());

class Connection {
  private readonly socket = new WebSocket(`${location.origin.replace(/^http/, "ws")}/api/v1/frames`);
  private readonly listeners = new Map<number, Listener>();
  private readonly watchdog = setInterval(() => Date.now() - this.heardAt > SILENCE_LIMIT && this.end(), SECOND);
  private unsent: string[] | undefined = [];
  private heardAt = Date.now();
  private feeds = 0;

  constructor() {
    this.socket.binaryType = "arraybuffer";
    this.socket.onmessage = (event) => this.receive(new Uint8Array(event.data as ArrayBuffer));
    this.socket.onclose = () => this.end();
    this.socket.onopen = () => {
      this.unsent?.forEach((command) => this.socket.send(command));
      this.unsent = undefined;
    };
  }

  open(order: object, listener: Listener): Feed {
    const feed = ++this.feeds;
    this.listeners.set(feed, listener);
    this.send({ type: "open", feed, ...order });
    return {
      credit: (until) => this.send({ type: "credit", feed, until }),
      close: () => {
        this.listeners.delete(feed);
        this.send({ type: "close", feed });
      },
    };
  }

  private send(command: object) {
    if (this.socket.readyState === WebSocket.OPEN) this.socket.send(JSON.stringify(command));
    else this.unsent?.push(JSON.stringify(command));
  }

  private receive(message: Uint8Array<ArrayBuffer>) {
    this.heardAt = Date.now();
    const lineEnd = message.indexOf(10);
    const notice: (Notice & { feed: number }) | { type: "clock"; now: number } = JSON.parse(decoder.decode(message.subarray(0, lineEnd)));
    if (notice.type === "clock") noteServerTime(notice.now);
    // The connection keeps the sign-in that it was made with. A new one takes the present one.
    else if (notice.type === "error" && notice.status === 401) void this.end();
    else this.listeners.get(notice.feed)?.(notice, message.subarray(lineEnd + 1));
  }

  private async end() {
    clearInterval(this.watchdog);
    this.socket.onclose = this.socket.onmessage = null;
    this.socket.close();
    const neverOpened = this.unsent !== undefined;
    if (neverOpened && (await request("/scopes", { signal: AbortSignal.timeout(SILENCE_LIMIT) }).catch(() => false))) refusedAt = Date.now();
    current = undefined;
    for (const listener of [...this.listeners.values()]) listener({ type: "lost" }, new Uint8Array());
  }
}
