import { signal } from "@preact/signals";
import { Keyboard, Link, ScanSearch } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { type Camera, extentOfAll } from "../cameras";
import { Transport } from "../engine/transport";
import { Sights } from "../events/seen";
import { clamp, DAY, HOUR, MINUTE, type Range, SECOND } from "../time/format";
import { Timeline } from "../timeline/Timeline";
import { Viewport } from "../timeline/viewport";
import { IconButton } from "../ui";
import { copyLink, type Session } from "./actions";
import { type Address, currentUrl, withQuery } from "./address";
import { Calendar } from "./Calendar";
import { Controls } from "./Controls";
import { KeysDialog, useKeyboard } from "./keyboard";
import { RangeBar } from "./RangeBar";
import { Tile } from "./Tile";

interface Props {
  cameras: Camera[];
  address: Address;
  /** The left part of the page's head. */
  heading(transport: Transport): ComponentChildren;
}

/** One or more cameras under one timeline. */
export function Watch({ cameras, address, heading }: Props) {
  const session = useMemo(() => startSession(cameras, address), []);
  const { transport, sights, viewport, selection, dialog } = session;
  transport.cameras = cameras;
  useEffect(() => transport.start(), []);
  useEffect(() => sights.start(transport), []);
  useKeyboard(session);
  useAddressBar(session);

  const closeDialog = () => (dialog.value = undefined);
  const go = (time: number) => {
    closeDialog();
    transport.seek(time);
  };
  const columns = Math.ceil(Math.sqrt(cameras.length));
  return (
    <main class="watch">
      <header>
        {heading(transport)}
        <SearchLink sights={sights} />
        <IconButton label="Copy a link to this moment" icon={Link} onClick={() => copyLink(session)} />
        <IconButton label="Keyboard shortcuts" icon={Keyboard} onClick={() => (dialog.value = "keys")} />
      </header>
      <div class="stage" data-tiles={cameras.length}>
        <div class="tiles" style={{ "--columns": columns, "--rows": Math.ceil(cameras.length / columns) }}>
          {cameras.map((camera) => <Tile key={camera.name} camera={camera} seen={sights.of(camera)} transport={transport} onWall={cameras.length > 1} />)}
        </div>
        <Remark transport={transport} />
      </div>
      <div class="deck">
        <RangeBar session={session} />
        <Controls session={session} canBeLive={transport.canBeLive} />
        <Timeline cameras={cameras} transport={transport} sights={sights} viewport={viewport} selection={selection} />
      </div>
      {dialog.value === "calendar" && <Calendar cameras={cameras} time={transport.time.peek()} onGo={go} onClose={closeDialog} />}
      {dialog.value === "keys" && <KeysDialog onClose={closeDialog} />}
    </main>
  );
}

/** Without a time in the address, it starts live; or, if nothing is being recorded, at most a day before the end. */
function startSession(cameras: Camera[], address: Address): Session {
  const extent = extentOfAll(cameras);
  const live = address.time === undefined && address.end === undefined && cameras.some(({ live, recording, begin }) => live || recording || !begin);
  const time = live ? undefined : (address.time ?? (address.end ?? extent.end) - DAY);
  const transport = new Transport(cameras, { ...address, time, stopAt: address.end });
  const { begin, end } = address;
  const range = begin !== undefined && end !== undefined ? { begin, end } : undefined;
  return {
    transport,
    sights: new Sights(),
    viewport: new Viewport(firstView(range ?? around(transport.time.peek(), extent, live), live)),
    selection: signal(range),
    dialog: signal(undefined),
  };
}

/** An hour of the recording near a time, or all of it if it is shorter. */
function around(time: number, extent: Range, live: boolean): Range {
  const span = clamp(extent.end - extent.begin, live ? 2 * MINUTE : 0, HOUR);
  const end = live ? time : clamp(time + span / 2, extent.begin + span, extent.end);
  return { begin: end - span, end };
}

function firstView({ begin, end }: Range, live: boolean): Range {
  const margin = (end - begin) / 10;
  return live ? { begin: begin + 2 * margin, end: end + 2 * margin } : { begin: begin - margin, end: end + margin };
}

/** Browsers limit how often a page may change its URL. */
function useAddressBar({ transport, selection }: Session) {
  useEffect(() => {
    const page = location.pathname;
    const timer = setInterval(() => {
      const url = currentUrl(transport, selection.peek());
      if (location.pathname === page && url !== page + location.search) history.replaceState(history.state, "", url);
    }, SECOND / 2);
    return () => clearInterval(timer);
  }, []);
}

function SearchLink({ sights }: { sights: Sights }) {
  const [first, ...others] = sights.available;
  if (!first) return null;
  const query = new URLSearchParams({ scope: first.camera.scope, ...(others.length === 0 && { camera: first.camera.stream }) });
  return (
    <a class="button icon quiet" href={withQuery("/search", query)} aria-label="Search what was seen" title="Search what was seen">
      <ScanSearch size={18} />
    </a>
  );
}

function Remark({ transport }: { transport: Transport }) {
  const remark = transport.remark.value;
  const [faded, setFaded] = useState<object>();
  useEffect(() => {
    const timer = setTimeout(() => setFaded(remark), 4 * SECOND);
    return () => clearTimeout(timer);
  }, [remark]);
  return (
    <p class="remark" role="status" hidden={remark === faded}>
      {remark?.text}
    </p>
  );
}
