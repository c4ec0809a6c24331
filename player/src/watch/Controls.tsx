import { useComputed } from "@preact/signals";
import { CalendarDays, Camera, Maximize, Pause, Play, RotateCcw, RotateCw, Scissors, SquareDashed, StepBack, StepForward, Volume2, VolumeX, ZoomIn, ZoomOut } from "lucide-preact";
import { SPEEDS, type Transport } from "../engine/transport";
import { boxesOn, toggleBoxes } from "../events/seen";
import { clockText, dateText, DAY, exactClockText, HOUR, lengthText, MINUTE, SECOND, zoneText } from "../time/format";
import { IconButton } from "../ui";
import { type Session, snapshot, toggleFullScreen, toggleSelection, zoom } from "./actions";

const SPANS = [10 * SECOND, MINUTE, 10 * MINUTE, HOUR, 6 * HOUR, DAY, 7 * DAY, 31 * DAY, 365 * DAY];

/** A clicked button must not keep the focus, or Space would press it again rather than pause. */
const keepFocus = (event: MouseEvent) => (event.target as Element).closest("button") && event.preventDefault();

export function Controls({ session, canBeLive }: { session: Session; canBeLive: boolean }) {
  const { transport, sights, selection, dialog } = session;
  const [live, playing, sound] = [transport.live.value, transport.playing.value, transport.sound.value];
  return (
    <div class="controls" onMouseDown={keepFocus}>
      <div class="when">
        <button type="button" class="button quiet clock" title="Go to a date and time (G)" onClick={() => (dialog.value = "calendar")}>
          <CalendarDays size={18} />
          <Clock transport={transport} />
        </button>
        {(canBeLive || live) && (
          <button type="button" class="button go-live" aria-pressed={live} onClick={() => transport.goLive()}>
            Live
          </button>
        )}
      </div>
      <div class="motion">
        <IconButton label="Back 10 seconds" icon={RotateCcw} onClick={() => transport.skip(-10 * SECOND)} />
        <IconButton label="Previous frame" icon={StepBack} onClick={() => transport.step(-1)} />
        <IconButton label={playing ? "Pause" : "Play"} kind="primary" icon={playing ? Pause : Play} onClick={() => transport.togglePlaying()} />
        <IconButton label="Next frame" icon={StepForward} disabled={live} onClick={() => transport.step(1)} />
        <IconButton label="On 10 seconds" icon={RotateCw} disabled={live} onClick={() => transport.skip(10 * SECOND)} />
        <Choice label="Speed" value={transport.speed.value} options={SPEEDS} text={(speed) => `${speed}×`} onChoose={(speed) => transport.setSpeed(speed)} />
      </div>
      <div class="tools">
        {transport.camera?.audio && (
          <IconButton label={sound ? "Sound off" : "Sound on"} icon={sound ? Volume2 : VolumeX} onClick={() => transport.setSound(!sound)} />
        )}
        {sights.available.length > 0 && <IconButton label="Boxes" icon={SquareDashed} aria-pressed={boxesOn.value} onClick={toggleBoxes} />}
        <IconButton label="Snapshot" icon={Camera} onClick={() => snapshot(session)} />
        <IconButton label="Select a range" icon={Scissors} aria-pressed={selection.value !== undefined} onClick={() => toggleSelection(session)} />
        <IconButton label="Full screen" icon={Maximize} hidden={!document.fullscreenEnabled} onClick={toggleFullScreen} />
        <Zoom session={session} />
      </div>
    </div>
  );
}

function Clock({ transport }: { transport: Transport }) {
  const clock = useComputed(() => (transport.playing.value ? clockText : exactClockText)(transport.time.value));
  const minute = useComputed(() => Math.floor(transport.time.value / MINUTE) * MINUTE).value;
  return (
    <span>
      <time>{clock}</time>
      <small>
        {dateText(minute)} · {zoneText(minute)}
      </small>
    </span>
  );
}

function Zoom({ session }: { session: Session }) {
  const { viewport, transport } = session;
  const span = useComputed(() => Math.round(viewport.range.value.end - viewport.range.value.begin)).value;
  const rough = (span: number) => lengthText(span).split(" ", 2).join(" ");
  return (
    <div class="zoom">
      <IconButton label="Zoom out" icon={ZoomOut} onClick={() => zoom(session, 3)} />
      <Choice label="Timeline span" value={span} options={SPANS} text={rough} onChoose={(span) => viewport.zoomTo(span, transport.time.peek())} />
      <IconButton label="Zoom in" icon={ZoomIn} onClick={() => zoom(session, 1 / 3)} />
    </div>
  );
}

interface ChoiceProps {
  label: string;
  value: number;
  options: number[];
  text(option: number): string;
  onChoose(option: number): void;
}

function Choice({ label, value, options, text, onChoose }: ChoiceProps) {
  const choose = ({ currentTarget }: { currentTarget: HTMLSelectElement }) => {
    onChoose(Number(currentTarget.value));
    currentTarget.blur(); // gives the keys back to the player
  };
  return (
    <select aria-label={label} title={label} value={value} onChange={choose}>
      {[...new Set([...options, value])].map((option) => (
        <option key={option} value={option} hidden={!options.includes(option)}>
          {text(option)}
        </option>
      ))}
    </select>
  );
}
