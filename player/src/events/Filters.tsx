import { Scan } from "lucide-preact";
import { useState } from "preact/hooks";
import type { Camera } from "../cameras";
import { DAY, HOUR, rfc3339 } from "../time/format";
import { readingText } from "../time/local";
import { serverNow } from "../time/server";
import { Button } from "../ui";
import { RegionDialog } from "./RegionDialog";

/** A search as the page's address has it. What is empty does not restrict it. */
export type Wish = Record<"scope" | "camera" | "class" | "confidence" | "region" | "last" | "begin" | "end", string>;

export const PERIODS = new Map([
  ["1h", { label: "Last hour", length: HOUR }],
  ["24h", { label: "Last 24 hours", length: DAY }],
  ["7d", { label: "Last 7 days", length: 7 * DAY }],
  ["30d", { label: "Last 30 days", length: 30 * DAY }],
]);

interface Props {
  wish: Wish;
  cameras: Camera[];
  onChange(change: Partial<Wish>): void;
  onAgain(): void;
}

export function Filters({ wish, cameras, onChange, onAgain }: Props) {
  const [drawing, setDrawing] = useState(false);
  const scopes = [...new Set([wish.scope, ...cameras.map(({ scope }) => scope)])].sort();
  const camera = cameras.find(({ scope, stream }) => scope === wish.scope && stream === wish.camera);
  const between = Boolean(wish.begin || wish.end);
  const chooseCamera = (name: string) => onChange({ scope: name.split("/")[0], camera: name.slice(name.indexOf("/") + 1), region: "" });
  const choosePeriod = (last: string) =>
    onChange(last === "between" ? { last: "", begin: rfc3339(serverNow() - DAY), end: rfc3339(serverNow()) } : { last, begin: "", end: "" });
  const chooseRegion = (region: string) => {
    setDrawing(false);
    onChange({ region });
  };
  const submit = (event: Event) => {
    event.preventDefault();
    onAgain();
  };
  return (
    <form class="filters" role="search" onSubmit={submit}>
      <input
        key={wish.class}
        type="search"
        name="class"
        aria-label="What to find"
        placeholder="What to find, such as person"
        autocapitalize="none"
        autocomplete="off"
        defaultValue={wish.class}
        onChange={({ currentTarget }) => onChange({ class: currentTarget.value.trim() })}
      />
      <select aria-label="Camera" value={`${wish.scope}/${wish.camera}`} onChange={({ currentTarget }) => chooseCamera(currentTarget.value)}>
        {scopes.map((scope) => (
          <optgroup key={scope} label={scope}>
            <option value={`${scope}/`}>{scopes.length > 1 ? `All of ${scope}` : "All cameras"}</option>
            {cameras.filter((camera) => camera.scope === scope).map(({ name, stream }) => <option key={name} value={name}>{stream}</option>)}
            {scope === wish.scope && wish.camera && !camera && <option value={`${scope}/${wish.camera}`}>{wish.camera}</option>}
          </optgroup>
        ))}
      </select>
      <select aria-label="Time" value={between ? "between" : wish.last} onChange={({ currentTarget }) => choosePeriod(currentTarget.value)}>
        <option value="">Any time</option>
        {[...PERIODS].map(([last, { label }]) => <option key={last} value={last}>{label}</option>)}
        <option value="between">Between…</option>
      </select>
      {between && <Moment label="From" time={wish.begin} onChange={(begin) => onChange({ begin })} />}
      {between && <Moment label="Until" time={wish.end} onChange={(end) => onChange({ end })} />}
      <select aria-label="Confidence" value={wish.confidence} onChange={({ currentTarget }) => onChange({ confidence: currentTarget.value })}>
        {[...new Set(["", "0.5", "0.7", "0.8", "0.9", wish.confidence])].map((least) => (
          <option key={least} value={least}>
            {least ? `At least ${Math.round(Number(least) * 100)}%` : "Any confidence"}
          </option>
        ))}
      </select>
      <Button icon={Scan} disabled={!camera} aria-pressed={wish.region !== ""} onClick={() => setDrawing(true)}>
        Region
      </Button>
      {drawing && camera && <RegionDialog camera={camera} region={wish.region} onChoose={chooseRegion} />}
    </form>
  );
}

function Moment({ label, time, onChange }: { label: string; time: string; onChange(time: string): void }) {
  const parsed = Date.parse(time);
  return (
    <input
      type="datetime-local"
      aria-label={label}
      title={label}
      step={1}
      value={Number.isNaN(parsed) ? "" : readingText(parsed).slice(0, 19)}
      onChange={({ currentTarget: { value } }) => value && onChange(rfc3339(Date.parse(value)))}
    />
  );
}
