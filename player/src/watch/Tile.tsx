import { CircleAlert, CircleOff, type LucideIcon, Maximize2, MonitorX, VideoOff } from "lucide-preact";
import { useLocation } from "preact-iso";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Camera } from "../cameras";
import { Screen, type State } from "../engine/screen";
import type { Transport } from "../engine/transport";
import { Boxes } from "../events/Boxes";
import { boxesOn, type Seen } from "../events/seen";
import { IconButton } from "../ui";
import { playerUrl } from "./address";

/** These states hide the picture, which is not of the time that the page shows. */
const COVERS: Partial<Record<State, { icon: LucideIcon; title: string }>> = {
  silent: { icon: VideoOff, title: "No signal" },
  gap: { icon: CircleOff, title: "No video at this time" },
  failed: { icon: CircleAlert, title: "No picture" },
  unplayable: { icon: MonitorX, title: "Cannot play here" },
};

interface Props {
  camera: Camera;
  seen: Seen;
  transport: Transport;
  /** It is one of several. */
  onWall: boolean;
}

export function Tile({ camera, seen, transport, onWall }: Props) {
  const video = useRef<HTMLVideoElement>(null);
  const audio = useRef<HTMLAudioElement>(null);
  const still = useRef<HTMLCanvasElement>(null);
  const [screen, setScreen] = useState<Screen>();
  const { route } = useLocation();

  useLayoutEffect(() => {
    const screen = new Screen(camera, onWall, { video: video.current!, audio: audio.current!, still: still.current! });
    setScreen(screen);
    return transport.attach(screen);
  }, [onWall]);
  if (screen) screen.camera = camera;

  const state = screen?.state.value ?? "loading";
  const showing = screen?.showing.value;
  const cover = COVERS[state];
  const enlarge = () => route(playerUrl(camera, transport));
  const choose = () => transport.setSound(transport.sound.peek(), camera.name);
  return (
    <figure
      class="tile"
      data-camera={camera.name}
      data-state={state}
      aria-current={onWall && transport.camera?.name === camera.name}
      onClick={onWall ? choose : undefined}
      onDblClick={onWall ? enlarge : undefined}
    >
      <canvas ref={still} width={0} height={0} hidden={showing} />
      <video ref={video} class={showing ? undefined : "unready"} muted playsInline disablePictureInPicture />
      <audio ref={audio} />
      {screen && boxesOn.value && seen.available.value && <Boxes screen={screen} seen={seen} live={transport.live.value} />}
      {state === "loading" && <div class="spinner" role="progressbar" aria-label="Loading" />}
      {cover && (
        <div class="cover" role="status">
          <cover.icon size={28} strokeWidth={1.5} />
          <b>{cover.title}</b>
          <p>{screen?.detail.value}</p>
          {state === "unplayable" && !onWall && camera.small?.video?.codec === "H.264" && (
            <a class="button" href={playerUrl(camera.small, transport)}>
              Watch the small stream
            </a>
          )}
        </div>
      )}
      <figcaption>
        {onWall && <span class="name">{camera.stream}</span>}
        {state === "live" && <span class="flag live">Live</span>}
        {state === "delayed" && <span class="flag delayed">{screen?.detail.value}</span>}
        {onWall && <IconButton label={`Open ${camera.stream}`} icon={Maximize2} onClick={enlarge} />}
      </figcaption>
    </figure>
  );
}
