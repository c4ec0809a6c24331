import { Film, SearchX } from "lucide-preact";
import { useState } from "preact/hooks";
import { type Camera, extentOf, isClip, useCameras } from "../cameras";
import { dayText, lengthText, minuteText, sizeText } from "../time/format";
import { Badge, Empty, Notice, Page } from "../ui";
import { Card, trackText } from "./Card";

export function Recordings() {
  const { value, error } = useCameras();
  const [search, setSearch] = useState("");
  const all = value?.filter((camera) => !isClip(camera));
  const found = all?.filter(({ name }) => name.toLowerCase().includes(search.trim().toLowerCase())) ?? [];
  const scopes = [...new Set(found.map(({ scope }) => scope))];
  return (
    <Page title="Recordings" actions={<input type="search" placeholder="Search" aria-label="Search" value={search} onInput={(event) => setSearch(event.currentTarget.value)} />}>
      <Notice>{error}</Notice>
      {all?.length === 0 ? (
        <Empty icon={Film} title="Nothing has been recorded yet">
          Add a camera, and its recording appears here.
        </Empty>
      ) : (
        all && found.length === 0 && <Empty icon={SearchX} title="No recording has that name" />
      )}
      {scopes.map((scope) => (
        <section key={scope} class="scope">
          <h2>{scope}</h2>
          <div class="cards">
            {found.filter((camera) => camera.scope === scope).map((camera) => (
              <Card key={camera.name} camera={camera} title={camera.stream} aside={!error && <Status camera={camera} />} lines={describe(camera)} />
            ))}
          </div>
        </section>
      ))}
    </Page>
  );
}

function Status({ camera }: { camera: Camera }) {
  if (camera.error) return <Badge tone="bad">Damaged</Badge>;
  if (camera.live) return <Badge tone="good">Live</Badge>;
  return camera.recording ? <Badge tone="warning">No signal</Badge> : <Badge>Stopped</Badge>;
}

function describe(camera: Camera): string[] {
  const extent = extentOf(camera);
  if (camera.error || !extent) return [camera.error ?? "No video yet"];
  const edge = camera.live ? extent.begin : extent.end;
  return [
    `${lengthText(extent.end - extent.begin)} ${camera.live ? "since" : "until"} ${dayText(edge)}, ${minuteText(edge)}`,
    [...trackText(camera), sizeText(camera.bytes)].join(" · "),
  ];
}
