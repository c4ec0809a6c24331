import { Bookmark, Download, X } from "lucide-preact";
import { useState } from "preact/hooks";
import { api, explain, path } from "../api";
import { type Camera, extentOf, loadGaps } from "../cameras";
import { download } from "../download";
import { lengthText, momentText, type Range, rfc3339 } from "../time/format";
import { Button, Dialog, Field, IconButton, Notice } from "../ui";
import { useLoad } from "../useLoad";
import type { Session } from "./actions";

/** The length of video in a range. */
async function loadRecorded(camera: Camera, range: Range, signal: AbortSignal): Promise<number> {
  const extent = extentOf(camera) ?? { begin: 0, end: 0 };
  const [begin, end] = [Math.max(range.begin, extent.begin), Math.floor(Math.min(range.end, extent.end))];
  if (begin >= end) return 0;
  const gaps = await loadGaps(camera, { begin, end }, 100, signal);
  return gaps.reduce((rest, gap) => rest - gap.missing + Math.max(0, begin - gap.begin) + Math.max(0, gap.end - end), end - begin);
}

/** What can be done with the selected range of the chosen camera. */
export function RangeBar({ session: { transport, selection } }: { session: Session }) {
  const [naming, setNaming] = useState(false);
  const [range, camera] = [selection.value, transport.camera];
  const { value: recorded } = useLoad(async (signal) => range && camera && loadRecorded(camera, range, signal), [range, camera?.name]);
  if (!range || !camera) return null;

  const length = range.end - range.begin;
  const empty = recorded !== undefined && recorded < 1;
  const partly = recorded !== undefined && length - recorded > 100;
  const kept = (name: string) => {
    setNaming(false);
    selection.value = undefined;
    transport.remark.value = { text: `Kept as the clip ${name}` };
  };
  const save = async () => {
    const text = await download(camera, range).then((files) => files > 1 && `The format changes in this range, so it comes as ${files} files`, explain);
    if (text) transport.remark.value = { text };
  };
  return (
    <div class="range-bar">
      <p>
        <b>
          {transport.cameras.length > 1 && `${camera.stream} · `}
          {lengthText(length)}
          {empty ? ", with no video" : partly && `, with ${lengthText(recorded)} of video`}
        </b>
        <span class="muted">
          {momentText(range.begin)} – {momentText(range.end)}
        </span>
      </p>
      <Button kind="primary" icon={Download} disabled={empty} onClick={save}>
        Download
      </Button>
      <Button icon={Bookmark} disabled={empty} onClick={() => setNaming(true)}>
        Keep as clip
      </Button>
      <IconButton label="Clear the range" icon={X} onClick={() => (selection.value = undefined)} />
      {naming && <ClipDialog camera={camera} range={range} onKept={kept} onClose={() => setNaming(false)} />}
    </div>
  );
}

function ClipDialog({ camera, range, onKept, onClose }: { camera: Camera; range: Range; onKept(name: string): void; onClose(): void }) {
  const [typed, setTyped] = useState("");
  const [outcome, setOutcome] = useState<{ busy?: boolean; error?: string }>({});
  const name = typed.trim().replaceAll(/\s+/g, "-");
  const submit = (event: Event) => {
    event.preventDefault();
    setOutcome({ busy: true });
    const json = { name, stream: camera.stream, begin: rfc3339(range.begin), end: rfc3339(range.end) };
    api(path`/api/v1/scopes/${camera.scope}/clips`, { method: "POST", json }).then(
      () => onKept(name),
      (error) => setOutcome({ error: explain(error) }),
    );
  };
  return (
    <Dialog title="Keep as a clip" onClose={onClose}>
      <form class="stack" onSubmit={submit}>
        <Field label="Name" hint="Letters, digits, dots and hyphens. A clip is a copy that retention leaves alone.">
          <input name="name" autofocus required autocomplete="off" value={typed} onInput={(event) => setTyped(event.currentTarget.value)} />
        </Field>
        <Notice>{outcome.error}</Notice>
        <div class="row end">
          <Button onClick={onClose}>Cancel</Button>
          <Button kind="primary" type="submit" disabled={outcome.busy}>
            {outcome.busy ? "Copying…" : "Keep"}
          </Button>
        </div>
      </form>
    </Dialog>
  );
}
