import { ScanSearch, SearchX } from "lucide-preact";
import { useLocation } from "preact-iso";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { type Camera, extentOf, isClip, useCameras } from "../cameras";
import { type Range, rfc3339, SECOND } from "../time/format";
import { serverNow } from "../time/server";
import { Button, Empty, Notice, Page } from "../ui";
import { useLoad } from "../useLoad";
import { withQuery } from "../watch/address";
import { Chart } from "./Chart";
import { Filters, PERIODS, type Wish } from "./Filters";
import { classColour, type Filter, loadCounts, loadSightings, type Sighting } from "./queries";
import { Result } from "./Result";

const PAGE = 30;
const MOST_RESULTS = 2000;
const WHILE_EMPTY = 10 * SECOND;
const CLASSES_SHOWN = 16;

export function Search() {
  const { url, route } = useLocation();
  const { value, error } = useCameras();
  const [round, setRound] = useState(0);
  const cameras = value?.filter((camera) => !isClip(camera));
  const query = new URLSearchParams(url.split("?")[1]);
  const wish = Object.fromEntries(["scope", "camera", "class", "confidence", "region", "last", "begin", "end"].map((name) => [name, query.get(name) ?? ""])) as Wish;
  wish.scope ||= cameras?.[0]?.scope ?? "";
  const change = (changed: Partial<Wish>) => route(withQuery("/search", new URLSearchParams(Object.entries({ ...wish, ...changed }).filter(([, text]) => text))));
  return (
    <Page title="Search">
      <Notice>{error}</Notice>
      {cameras && !wish.scope && <NothingDetected />}
      {cameras && wish.scope && (
        <>
          <Filters wish={wish} cameras={cameras} onChange={change} onAgain={() => setRound(round + 1)} />
          <Answer key={`${round} ${url}`} wish={wish} cameras={cameras.filter(({ scope }) => scope === wish.scope)} onChange={change} />
        </>
      )}
    </Page>
  );
}

function NothingDetected() {
  return (
    <Empty icon={ScanSearch} title="Nothing has been detected here yet">
      Run <code>reel detect SCOPE/CAMERA</code> or a DeepStream application, and what it sees appears here.
    </Empty>
  );
}

interface Props {
  wish: Wish;
  cameras: Camera[];
  onChange(change: Partial<Wish>): void;
}

function Answer({ wish, cameras, onChange }: Props) {
  const { scope, last, ...asked } = wish;
  const period = PERIODS.get(last);
  const filter: Filter = useMemo(() => (period ? { ...asked, begin: rfc3339(serverNow() - period.length) } : asked), []);
  const [limit, setLimit] = useState(PAGE);
  const loaded = useLoad((signal) => loadSightings(scope, { ...filter, limit: String(limit) }, signal), [limit]);
  const kept = useRef(loaded.value);
  const shown = (kept.current = loaded.value ?? kept.current);
  useEffect(() => {
    // Results that moved while being looked at would be hard to click, so a whole answer stays as it is.
    if (!loaded.error && (!loaded.value || (!loaded.value.indexing && loaded.value.sightings.length > 0))) return;
    const timer = setTimeout(loaded.reload, loaded.value?.indexing ? 0 : WHILE_EMPTY);
    return () => clearTimeout(timer);
  }, [loaded.value, loaded.error]);
  if (!shown) return <Notice>{loaded.error}</Notice>;
  if (shown.sources === 0) return <NothingDetected />;

  const { sightings, indexing, problems, next } = shown;
  const watched = cameras.filter(({ stream }) => !wish.camera || stream === wish.camera);
  const version = `${indexing} ${sightings[0]?.begin}`;
  const narrow = ({ begin, end }: Range) => onChange({ last: "", begin: rfc3339(begin), end: rfc3339(end) });
  return (
    <>
      <Classes scope={scope} filter={filter} version={version} onChoose={(name) => onChange({ class: name })} />
      <Notice>{loaded.error}</Notice>
      <Notice tone="warning">{indexing && "The events are still being indexed, so some are missing here."}</Notice>
      <Notice tone="warning">{problems?.slice(0, 3).join(". ")}</Notice>
      {sightings.length === 0 ? (
        <Empty icon={SearchX} title="Nothing like that was seen" />
      ) : (
        <Chart scope={scope} filter={filter} range={chartRange(filter, watched, sightings)} version={version} onChoose={narrow} />
      )}
      <div class="cards results">
        {sightings.map((sighting) => (
          <Result
            key={[sighting.stream, sighting.camera, sighting.object ?? sighting.class, sighting.begin].join("/")}
            sighting={sighting}
            camera={cameras.find(({ stream }) => stream === sighting.camera)}
          />
        ))}
      </div>
      {next && limit < MOST_RESULTS && (
        <Button disabled={!loaded.value} onClick={() => setLimit(2 * limit)}>
          Show earlier ones
        </Button>
      )}
    </>
  );
}

/** Where the search leaves its range open, it is that of the video and the results. */
function chartRange(filter: Filter, cameras: Camera[], sightings: Sighting[]): Range {
  const times = [
    ...cameras.flatMap((camera) => Object.values(extentOf(camera) ?? {}) as number[]),
    ...sightings.flatMap(({ begin, end }) => [Date.parse(begin), Date.parse(end) + 1]),
  ];
  return { begin: Date.parse(String(filter.begin)) || Math.min(...times), end: Date.parse(String(filter.end)) || Math.max(...times) };
}

/** The classes that the rest of the search finds, with their counts. They are the chart's legend too. */
function Classes({ scope, filter, version, onChoose }: { scope: string; filter: Filter; version: string; onChoose(names: string): void }) {
  const { value } = useLoad((signal) => loadCounts(scope, { ...filter, class: "" }, signal), [version]);
  const chosen = String(filter.class).toLowerCase().split(",").map((name) => name.trim()).filter(Boolean);
  const toggle = (name: string) => onChoose((chosen.includes(name) ? chosen.filter((other) => other !== name) : [...chosen, name]).join(","));
  const counts = Object.entries(value?.windows[0]?.classes ?? {}).sort((a, b) => b[1] - a[1]);
  return (
    <div class="row classes">
      {counts.slice(0, CLASSES_SHOWN).map(([name, objects]) => (
        <Button key={name} style={{ "--colour": classColour(name) }} data-class={name} aria-pressed={chosen.includes(name)} onClick={() => toggle(name)}>
          <i class="dot" />
          {name}
          <span class="muted">{objects.toLocaleString()}</span>
        </Button>
      ))}
    </div>
  );
}
