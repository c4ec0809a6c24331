import { useState } from "preact/hooks";
import { api, path } from "../../api";
import { HOUR, rfc3339 } from "../../time/format";
import { Dialog } from "../../ui";
import { Form, SelectField, Takeaway, TextField } from "../forms";

const LIFETIMES: [string, string][] = [
  ["1", "1 hour"],
  ["24", "1 day"],
  ["168", "1 week"],
  ["720", "30 days"],
];

const bound = (local: string) => (local ? rfc3339(Date.parse(local)) : undefined);

export function LinkDialog({ scope, stream, onClose }: { scope: string; stream: string; onClose(): void }) {
  const [begin, setBegin] = useState("");
  const [end, setEnd] = useState("");
  const [hours, setHours] = useState("24");
  const [url, setUrl] = useState<string>();
  const submit = async () => {
    const json = { begin: bound(begin), end: bound(end), expires: rfc3339(Date.now() + Number(hours) * HOUR) };
    setUrl((await api<{ url: string }>(path`/api/v1/scopes/${scope}/streams/${stream}/links`, { method: "POST", json })).url);
  };
  return (
    <Dialog title={`Share ${stream}`} onClose={onClose}>
      {url ? (
        <Takeaway label="Link" hint="Anyone who has it can watch, in VLC, Safari or ffmpeg, until it expires." value={url} />
      ) : (
        <Form action="Make link" onSubmit={submit} onCancel={onClose}>
          <div class="console-pair">
            <TextField label="From" name="begin" type="datetime-local" value={begin} onChange={setBegin} />
            <TextField label="To" name="end" type="datetime-local" value={end} onChange={setEnd} />
          </div>
          <p class="muted">With no times, the link opens live and allows the whole recording.</p>
          <SelectField label="Expires after" name="lifetime" options={LIFETIMES} value={hours} onChange={setHours} />
        </Form>
      )}
    </Dialog>
  );
}
