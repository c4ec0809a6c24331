// What the console's lists are made of.
import { CirclePlay, CircleStop, ScrollText } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { api } from "../api";
import { clockText, lengthText, SECOND } from "../time/format";
import { Badge, Dialog, IconButton, Notice, type Tone } from "../ui";
import { useLoad } from "../useLoad";
import { type Resource, type Runnable, urlOf } from "./resources";

/** On a narrow screen the rows turn into cards. */
export function Table({ columns, children }: { columns: string[]; children: ComponentChildren }) {
  return (
    <div class="card">
      <table class="console-table">
        <thead>
          <tr>
            {columns.map((column) => (
              <th key={column}>{column}</th>
            ))}
          </tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </div>
  );
}

/** A cell with a quieter second line. */
export function Cell({ note, children }: { note?: ComponentChildren; children?: ComponentChildren }) {
  return (
    <td>
      {children}
      {note && <small>{note}</small>}
    </td>
  );
}

export const Actions = ({ children }: { children: ComponentChildren }) => <td class="console-actions">{children}</td>;

const STATES: Record<string, [string, Tone]> = {
  recording: ["Recording", "good"],
  running: ["Running", "good"],
  completed: ["Completed", "good"],
  connecting: ["Connecting", "warning"],
  starting: ["Starting", "warning"],
  waiting: ["Waiting", "warning"],
  moving: ["Moving", "neutral"],
  unknown: ["Unknown", "warning"],
  stalled: ["No pictures", "bad"],
  "camera-error": ["Camera error", "bad"],
  "store-error": ["Storage error", "bad"],
  "config-error": ["Not set up", "bad"],
  failed: ["Failed", "bad"],
  stopping: ["Stopping", "neutral"],
  stopped: ["Stopped", "neutral"],
  standby: ["Standby", "neutral"],
};

export const stateOf = ({ status }: Resource): [string, Tone] => STATES[status?.state ?? ""] ?? [status?.state ?? "Unknown", "neutral"];

export function StateCell({ resource }: { resource: Resource }) {
  const [label, tone] = stateOf(resource);
  const { reason, since, recordings } = resource.status ?? {};
  const lasted = since ? Math.max(SECOND, Math.round((Date.now() - Date.parse(since)) / SECOND) * SECOND) : 0;
  return (
    <Cell note={[reason, ...(recordings?.[0]?.warnings ?? [])].filter(Boolean).join("; ")}>
      <Badge tone={tone}>{label}</Badge> {lasted > 0 && <span class="muted">for {lengthText(lasted)}</span>}
    </Cell>
  );
}

export const placeOf = ({ metadata, status }: Resource) => (status?.node ? `${metadata.namespace} · on ${status.node}` : metadata.namespace);

export const setState = (resource: Runnable, action: "start" | "stop", json?: unknown) => api(`${urlOf(resource)}/${action}`, { method: "POST", json });

export function StartStop({ resource, onClick }: { resource: Runnable; onClick(action: "start" | "stop"): void }) {
  const { name } = resource.metadata;
  return resource.spec.state === "Running" ? (
    <IconButton label={`Stop ${name}`} icon={CircleStop} onClick={() => onClick("stop")} />
  ) : (
    <IconButton label={`Start ${name}`} icon={CirclePlay} onClick={() => onClick("start")} />
  );
}

export const LogButton = ({ resource, onClick }: { resource: Runnable; onClick(): void }) => (
  <IconButton label={`Log of ${resource.metadata.name}`} icon={ScrollText} onClick={onClick} />
);

interface Line {
  number: number;
  time: string;
  text: string;
}

export function LogDialog({ resource, onClose }: { resource: Runnable; onClose(): void }) {
  const { value: lines, error } = useLoad((signal) => api<Line[]>(`${urlOf(resource)}/logs`, { signal }), [urlOf(resource)], 2 * SECOND);
  const log = useRef<HTMLPreElement>(null);
  const following = useRef(true);
  useEffect(() => void (following.current && log.current?.scrollTo(0, log.current.scrollHeight)), [lines?.at(-1)?.number]);
  const noteScroll = ({ scrollHeight, scrollTop, clientHeight }: HTMLElement) => (following.current = scrollHeight - scrollTop - clientHeight < 20);
  return (
    <Dialog title={`Log of ${resource.metadata.name}`} onClose={onClose}>
      <Notice>{error}</Notice>
      <pre ref={log} class="console-log" tabIndex={0} onScroll={(event) => noteScroll(event.currentTarget)}>
        {lines?.length === 0 && "Nothing has been logged since the server started."}
        {lines?.map(({ number, time, text }) => (
          <div key={number}>
            <span class="muted">{clockText(Date.parse(time))}</span> {text}
          </div>
        ))}
      </pre>
    </Dialog>
  );
}
