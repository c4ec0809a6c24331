import { useState } from "preact/hooks";
import { DAY, SECOND, sizeText } from "../../time/format";
import { Notice } from "../../ui";
import { SelectField, TextField } from "../forms";
import type { RetentionPolicy } from "../resources";
import { type Disk, daysText } from "./appliance";
import { rateText } from "./Probe";

const GB = 1e9;
/** What a 1080p camera usually sends. */
const USUAL_RATE = 4e6;

const TYPES: [string, string][] = [
  ["", "Choose…"],
  ["days", "For a number of days"],
  ["bytes", "Up to a size"],
  ["daysAndBytes", "For a number of days, up to a size"],
  ["none", "For ever"],
];

const typeOf = ({ retentionPolicyType }: RetentionPolicy) => TYPES.find(([type]) => type.toLowerCase() === retentionPolicyType?.toLowerCase())?.[0] ?? "";

function limitsOf(policy: RetentionPolicy) {
  const type = typeOf(policy);
  const [byDays, byBytes] = [type.startsWith("days"), /bytes/i.test(type)];
  return { byDays, byBytes, days: byDays ? (policy.retentionDays ?? 0) : Infinity, bytes: byBytes ? (policy.retentionBytes ?? 0) : Infinity };
}

export function policyText(policy: RetentionPolicy = {}): string {
  const { byDays, byBytes, days, bytes } = limitsOf(policy);
  const limits = [byDays && `${days} ${days === 1 ? "day" : "days"}`, byBytes && `up to ${sizeText(bytes)}`].filter(Boolean);
  return limits.length > 0 ? `Keeps ${limits.join(", ")}` : "Keeps everything";
}

interface Props {
  policy: RetentionPolicy;
  /** The camera's rate, if it has been measured. */
  bitsPerSecond?: number;
  disk?: Disk;
  /** The bytes that the stream holds already. */
  stored: number;
  onChange(policy: RetentionPolicy): void;
}

/** Has no default, as both too little and too much can do harm. */
export function Retention(props: Props) {
  const { policy, onChange } = props;
  const { byDays, byBytes } = limitsOf(policy);
  return (
    <>
      <SelectField label="Keep video" name="retention" required options={TYPES} value={typeOf(policy)} onChange={(retentionPolicyType) => onChange({ ...policy, retentionPolicyType })} />
      {(byDays || byBytes) && (
        <div class="console-pair">
          {byDays && <Amount label="Days" name="days" initial={policy.retentionDays} onChange={(retentionDays) => onChange({ ...policy, retentionDays })} />}
          {byBytes && <Amount label="Gigabytes" name="gigabytes" initial={(policy.retentionBytes ?? 0) / GB} onChange={(size) => onChange({ ...policy, retentionBytes: Math.round(size * GB) })} />}
        </div>
      )}
      {typeOf(policy) && <Estimate {...props} />}
    </>
  );
}

/** Keeps the text as typed, so that "0." can become "0.5". */
function Amount({ initial, onChange, ...rest }: { label: string; name: string; initial?: number; onChange(value: number): void }) {
  const [text, setText] = useState(initial ? String(initial) : "");
  const change = (typed: string) => {
    setText(typed);
    onChange(Number(typed));
  };
  return <TextField {...rest} type="number" required min={0} step="any" value={text} onChange={change} />;
}

function Estimate({ policy, bitsPerSecond, disk, stored }: Props) {
  const { days, bytes } = limitsOf(policy);
  const rate = bitsPerSecond || USUAL_RATE;
  const perDay = (rate / 8) * (DAY / SECOND);
  const size = Math.min(days * perDay, bytes);
  if (!(size > 0)) return null;
  const basis = bitsPerSecond ? `At the camera's ${rateText(rate)}` : `At a typical ${rateText(rate)} (test the connection to measure it)`;
  const need = size === Infinity ? `this takes ${sizeText(perDay)} more every day` : `this takes about ${sizeText(size)} and holds ${daysText(size / perDay)}`;
  const room = disk ? Math.max(0, disk.freeBytes - disk.floorBytes) : Infinity;
  const fits = size - stored <= room;
  return (
    <Notice tone={fits ? "neutral" : "warning"}>
      {basis}, {need}.{disk && ` The disk has room for ${sizeText(room)}${fits ? "" : `, which this camera alone fills in ${daysText(room / perDay)}`}.`}
    </Notice>
  );
}
