import { useLayoutEffect } from "preact/hooks";
import { toggleBoxes } from "../events/seen";
import { MINUTE, SECOND } from "../time/format";
import { Dialog } from "../ui";
import { changeSpeed, mark, type Session, snapshot, toggleFullScreen, zoom } from "./actions";

interface Shortcut {
  /** Each a KeyboardEvent.key. A pair is for the directions -1 and 1. */
  keys: string[];
  does: string;
  act(session: Session, direction: -1 | 1, event: KeyboardEvent): void;
}

const SHORTCUTS: Shortcut[] = [
  { keys: [" "], does: "Play or pause", act: ({ transport }) => transport.togglePlaying() },
  {
    keys: ["ArrowLeft", "ArrowRight"],
    does: "10 seconds back or on; a minute with Shift",
    act: ({ transport }, direction, { shiftKey }) => transport.skip(direction * (shiftKey ? MINUTE : 10 * SECOND)),
  },
  { keys: [",", "."], does: "One frame back or on", act: ({ transport }, direction) => transport.step(direction) },
  { keys: ["[", "]"], does: "Slower or faster", act: changeSpeed },
  { keys: ["l"], does: "Go live", act: ({ transport }) => transport.canBeLive && transport.goLive() },
  { keys: ["g"], does: "Go to a date and time", act: ({ dialog }) => (dialog.value = "calendar") },
  { keys: ["-", "+"], does: "Zoom the timeline out or in", act: (session, direction) => zoom(session, 3 ** -direction) },
  { keys: ["i", "o"], does: "Start or end the range here", act: (session, direction) => mark(session, direction < 0 ? "begin" : "end") },
  { keys: ["Escape"], does: "Clear the range", act: ({ selection }) => (selection.value = undefined) },
  { keys: ["s"], does: "Save a snapshot", act: snapshot },
  { keys: ["b"], does: "Boxes on or off", act: toggleBoxes },
  { keys: ["m"], does: "Sound on or off", act: ({ transport }) => transport.setSound(!transport.sound.peek()) },
  { keys: ["f"], does: "Full screen", act: toggleFullScreen },
  { keys: ["?"], does: "This list", act: ({ dialog }) => (dialog.value = "keys") },
];

const NAMES: Record<string, string> = { " ": "Space", ArrowLeft: "←", ArrowRight: "→", Escape: "Esc" };

export function useKeyboard(session: Session) {
  useLayoutEffect(() => {
    const listener = (event: KeyboardEvent) => {
      const target = event.target as Element;
      // Space belongs to a button that the viewer has reached with Tab.
      const taken = target.closest("input, textarea, select, dialog") || (event.key === " " && target.matches("button:focus-visible"));
      if (taken || event.ctrlKey || event.metaKey || event.altKey) return;
      const key = event.key === "=" ? "+" : event.key.length === 1 ? event.key.toLowerCase() : event.key;
      const shortcut = SHORTCUTS.find(({ keys }) => keys.includes(key));
      if (!shortcut) return;
      event.preventDefault();
      shortcut.act(session, shortcut.keys[0] === key ? -1 : 1, event);
    };
    document.addEventListener("keydown", listener);
    return () => document.removeEventListener("keydown", listener);
  }, []);
}

export function KeysDialog({ onClose }: { onClose(): void }) {
  return (
    <Dialog title="Keyboard" onClose={onClose}>
      <dl class="shortcuts">
        {SHORTCUTS.map(({ keys, does }) => (
          <div key={does}>
            <dt>{keys.map((key) => <kbd key={key}>{NAMES[key] ?? key.toUpperCase()}</kbd>)}</dt>
            <dd>{does}</dd>
          </div>
        ))}
      </dl>
      <p class="muted">On the timeline, scroll or pinch to zoom, drag to pan, and drag with Shift to select a range.</p>
    </Dialog>
  );
}
