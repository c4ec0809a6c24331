import { Bookmark, Download, Trash2 } from "lucide-preact";
import { useState } from "preact/hooks";
import { api, explain, path } from "../api";
import { isClip, useCameras } from "../cameras";
import { download } from "../download";
import { lengthText, momentText, sizeText } from "../time/format";
import { Button, Dialog, Empty, IconButton, Notice, Page } from "../ui";
import { useLoad } from "../useLoad";
import { Card } from "./Card";

interface Clip {
  scope: string;
  name: string;
  /** The recording that it was copied from, and the one that holds the copy. */
  stream: string;
  recording: string;
  begin: string;
  end: string;
  bytes: number;
}

async function loadClips(scopes: string[], signal: AbortSignal): Promise<Clip[]> {
  const lists = scopes.map(async (scope) => {
    const { clips } = await api<{ clips: Clip[] }>(path`/api/v1/scopes/${scope}/clips`, { signal });
    return clips.map((clip) => ({ ...clip, scope }));
  });
  return (await Promise.all(lists)).flat().sort((a, b) => Date.parse(b.begin) - Date.parse(a.begin));
}

export function Clips() {
  const cameras = useCameras();
  const copies = cameras.value?.filter(isClip);
  const clips = useLoad(async (signal) => copies && loadClips([...new Set(copies.map(({ scope }) => scope))], signal), [copies?.map(({ name }) => name)]);
  const [doomed, setDoomed] = useState<Clip>();
  const [refusal, setRefusal] = useState("");
  return (
    <Page title="Clips">
      <Notice>{cameras.error ?? clips.error ?? refusal}</Notice>
      {clips.value?.length === 0 && (
        <Empty icon={Bookmark} title="There are no clips yet">
          Select a range on a recording's timeline and keep it. Retention leaves clips alone.
        </Empty>
      )}
      <div class="cards">
        {clips.value?.map((clip) => {
          const copy = copies?.find(({ scope, stream }) => scope === clip.scope && stream === clip.recording);
          const range = { begin: Date.parse(clip.begin), end: Date.parse(clip.end) };
          const damaged = Number.isNaN(range.end - range.begin);
          const lines = damaged
            ? [`${clip.scope}/${clip.stream}`, "Damaged"]
            : [`${clip.scope}/${clip.stream} · ${momentText(range.begin)}`, `${lengthText(range.end - range.begin)} · ${sizeText(clip.bytes)}`];
          const aside = copy && (
            <>
              {!damaged && <IconButton label={`Download ${clip.name}`} icon={Download} onClick={() => download(copy, range).then(() => "", explain).then(setRefusal)} />}
              <IconButton label={`Delete ${clip.name}`} icon={Trash2} onClick={() => setDoomed(clip)} />
            </>
          );
          return copy && <Card key={copy.name} camera={copy} title={clip.name} aside={aside} lines={lines} />;
        })}
      </div>
      {doomed && <DeleteDialog clip={doomed} onDeleted={cameras.reload} onClose={() => setDoomed(undefined)} />}
    </Page>
  );
}

function DeleteDialog({ clip, onDeleted, onClose }: { clip: Clip; onDeleted(): void; onClose(): void }) {
  const [error, setError] = useState<string>();
  const remove = async () => {
    try {
      await api(path`/api/v1/scopes/${clip.scope}/clips/${clip.name}`, { method: "DELETE" });
      onDeleted();
      onClose();
    } catch (error) {
      setError(explain(error));
    }
  };
  return (
    <Dialog title={`Delete ${clip.name}?`} onClose={onClose}>
      <div class="stack">
        <p>This cannot be undone. Retention may already have removed the video that the clip was copied from.</p>
        <Notice>{error}</Notice>
        <div class="row end">
          <Button onClick={onClose}>Cancel</Button>
          <Button kind="danger" onClick={remove}>
            Delete
          </Button>
        </div>
      </div>
    </Dialog>
  );
}
