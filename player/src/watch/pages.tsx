import { ArrowLeft, LayoutGrid, SearchX, VideoOff } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useLocation } from "preact-iso";
import { useMemo, useState } from "preact/hooks";
import { explain } from "../api";
import { type Camera, isClip, useCameras } from "../cameras";
import { connect } from "../engine/socket";
import type { Transport } from "../engine/transport";
import { trackText } from "../library/Card";
import { Button, Dialog, Empty, Notice, Page, useTitle } from "../ui";
import { type Address, readAddress, wallUrl } from "./address";
import { Watch } from "./Watch";

const WALL_SIZE = 16;

/** Reads the address once for each visit: the player itself changes it as it plays. */
function Visit({ children }: { children(query: URLSearchParams, address: Address): ComponentChildren }) {
  const { url } = useLocation();
  return useMemo(() => {
    const query = new URLSearchParams(url.split("?")[1]);
    try {
      const address = readAddress(query);
      connect();
      return <div key={url}>{children(query, address)}</div>;
    } catch (error) {
      return <Problem text={explain(error)} />;
    }
  }, [url]);
}

function Problem({ text }: { text?: string }) {
  return text ? (
    <Page title="Cannot show this">
      <Empty icon={SearchX} title={text}>
        <a href="/">Go to the recordings</a>
      </Empty>
    </Page>
  ) : null;
}

export function PlayerPage() {
  return <Visit>{(query, address) => <Player name={`${query.get("scope") ?? "default"}/${query.get("stream") ?? ""}`} address={address} />}</Visit>;
}

function Player({ name, address }: { name: string; address: Address }) {
  const { value: cameras, error } = useCameras([name]);
  useTitle(name);
  const camera = cameras?.[0];
  if (!camera) return <Problem text={error ?? (cameras && `There is no recording ${name}.`)} />;
  const heading = () => (
    <>
      <a class="button icon quiet" href={isClip(camera) ? "/clips" : "/"} aria-label="Back" title="Back">
        <ArrowLeft size={18} />
      </a>
      <h1>{camera.stream}</h1>
      <span class="muted">{[camera.scope, ...trackText(camera)].join(" · ")}</span>
    </>
  );
  return <Watch cameras={cameras} address={address} heading={heading} />;
}

export function WallPage() {
  return <Visit>{(query, address) => <Wall asked={[...new Set(query.getAll("camera"))].slice(0, WALL_SIZE)} address={address} />}</Visit>;
}

/** Without names in the address, the wall takes the first cameras that are being recorded. */
function Wall({ asked, address }: { asked: string[]; address: Address }) {
  const { value: found, error } = useCameras(asked.length > 0 ? asked : undefined);
  const [picking, setPicking] = useState(false);
  const [onWall] = useState(new Set(asked));
  useTitle("Wall");
  if (!found) return <Problem text={error} />;

  // A camera that stops keeps its tile, which says so.
  const all = found.filter((camera) => !isClip(camera));
  const active = all.filter(({ live, recording }) => live || recording);
  for (const { name } of asked.length > 0 ? [] : active.length > 0 || onWall.size > 0 ? active : all) if (onWall.size < WALL_SIZE) onWall.add(name);
  const cameras = found.filter(({ name }) => onWall.has(name));
  if (cameras.length === 0) {
    return (
      <Page title="Wall">
        <Empty icon={VideoOff} title={asked.length > 0 ? "None of these recordings exists" : "There are no cameras yet"} />
      </Page>
    );
  }
  const heading = (transport: Transport) => (
    <>
      <h1>Wall</h1>
      <span class="muted">{cameras.length === 1 ? cameras[0]?.stream : `${cameras.length} cameras`}</span>
      <Button kind="quiet" icon={LayoutGrid} onClick={() => setPicking(true)}>
        Choose cameras
      </Button>
      {picking && <Picker shown={cameras} transport={transport} onClose={() => setPicking(false)} />}
    </>
  );
  return <Watch cameras={cameras} address={address} heading={heading} />;
}

function Picker({ shown, transport, onClose }: { shown: Camera[]; transport: Transport; onClose(): void }) {
  const { value: cameras, error } = useCameras();
  const [picked, setPicked] = useState(shown.map(({ name }) => name));
  const { route } = useLocation();
  const toggle = (name: string) => setPicked(picked.includes(name) ? picked.filter((other) => other !== name) : [...picked, name]);
  const show = () => {
    onClose();
    route(wallUrl(picked, transport));
  };
  return (
    <Dialog title="Choose cameras" onClose={onClose}>
      <div class="stack">
        <Notice>{error}</Notice>
        <div class="picker">
          {cameras?.map(({ name, scope, stream }) => (
            <label key={name}>
              <input type="checkbox" value={name} checked={picked.includes(name)} disabled={picked.length >= WALL_SIZE && !picked.includes(name)} onChange={() => toggle(name)} />
              {stream}
              <span class="muted">{scope}</span>
            </label>
          ))}
        </div>
        <div class="row end">
          <span class="muted">
            {picked.length} of at most {WALL_SIZE}
          </span>
          <Button kind="primary" disabled={picked.length === 0} onClick={show}>
            Show
          </Button>
        </div>
      </div>
    </Dialog>
  );
}
