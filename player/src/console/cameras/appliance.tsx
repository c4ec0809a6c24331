// The state of the appliance as a whole, and of its disk.
import { HardDrive } from "lucide-preact";
import { api } from "../../api";
import { DAY, lengthText, SECOND, sizeText } from "../../time/format";
import { Notice } from "../../ui";
import { useLoad } from "../../useLoad";

export interface Disk {
  totalBytes: number;
  freeBytes: number;
  floorBytes: number;
  bytesPerDay: number;
  daysUntilFull?: number;
  overwrite: boolean;
}

export interface Node {
  name: string;
  state: "up" | "leaving" | "down";
  leader: boolean;
  started: string;
  cameras: number;
  maxCameras?: number;
  pipelines: number;
  problem?: string;
}

interface Status {
  node: string;
  role: string;
  problems: string[];
  nodes?: Node[];
  disk?: Disk;
}

const SOON_DAYS = 7;

export const useAppliance = (interval = 5 * SECOND) => useLoad((signal) => api<Status>("/api/v1/status", { signal }), [], interval).value;

export const daysText = (days: number) => (days >= 2 ? `${Math.round(days).toLocaleString()} days` : lengthText(days * DAY));

export function ApplianceNotices({ status }: { status?: Status }) {
  return (
    <>
      {status?.problems.map((problem) => <Notice key={problem}>{problem}</Notice>)}
      {status?.role === "standby" && <Notice tone="warning">This server stands by. One of an earlier version runs all the cameras, and knows how they are doing.</Notice>}
    </>
  );
}

function forecast({ bytesPerDay, daysUntilFull, overwrite }: Disk): string {
  if (daysUntilFull === undefined) return bytesPerDay > 0 ? "Retention keeps the disk from filling" : "Nothing is being written";
  const then = overwrite ? "the oldest video is overwritten" : "recording pauses";
  return daysUntilFull > 0 ? `Full in about ${daysText(daysUntilFull)}; then ${then}` : `Full, so ${then}`;
}

export function DiskCard({ disk }: { disk: Disk }) {
  const used = disk.totalBytes - disk.freeBytes;
  const urgent = !disk.overwrite && (disk.daysUntilFull ?? Infinity) < SOON_DAYS;
  return (
    <section class={`card console-disk ${urgent ? "urgent" : ""}`} aria-label="Disk">
      <HardDrive size={28} strokeWidth={1.5} />
      <div>
        <div class="row">
          <b>{forecast(disk)}</b>
          <span class="muted">
            {sizeText(disk.freeBytes)} free of {sizeText(disk.totalBytes)}
            {disk.bytesPerDay > 0 && ` · cameras write ${sizeText(disk.bytesPerDay)} a day`}
          </span>
        </div>
        <progress max={disk.totalBytes} value={used} aria-label="Disk used" />
      </div>
    </section>
  );
}
