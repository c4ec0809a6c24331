import { Cctv, Link, Pencil, Plus, SearchX, Trash2 } from "lucide-preact";
import { useLocation } from "preact-iso";
import { useState } from "preact/hooks";
import { path } from "../../api";
import { lengthText, SECOND, sizeText } from "../../time/format";
import { Button, Empty, IconButton, Notice, Page } from "../../ui";
import { useLoad } from "../../useLoad";
import { playerUrl } from "../../watch/address";
import { DeleteDialog, useAction, useDialog } from "../forms";
import { type Camera, keyOf, loadStreams, type Stream, urlOf, useResources } from "../resources";
import { may, mayAnywhere } from "../session";
import { Actions, Cell, LogButton, LogDialog, placeOf, StartStop, StateCell, setState, stateOf, Table } from "../tables";
import { ApplianceNotices, DiskCard, useAppliance } from "./appliance";
import { LinkDialog } from "./LinkDialog";
import { rateText } from "./Probe";
import { policyText } from "./Retention";

const recordingOf = (camera: Camera) => ({ scope: camera.metadata.namespace, stream: camera.spec.pravega.stream });
const isFailing = (camera: Camera) => stateOf(camera)[1] === "bad";

/** What is stored changes slowly and costs more to learn, so it is asked for less often than the states. */
function useStored(cameras: Camera[] = []) {
  const scopes = [...new Set(cameras.map(({ metadata }) => metadata.namespace))];
  const load = async (signal: AbortSignal) => (await Promise.all(scopes.map((scope) => loadStreams(scope, signal)))).flat();
  const streams = new Map(useLoad(load, scopes, (cameras.length > 20 ? 15 : 3) * SECOND).value?.map((stream) => [`${stream.scope}/${stream.stream}`, stream]));
  return (camera: Camera) => streams.get(`${camera.metadata.namespace}/${camera.spec.pravega.stream}`);
}

export function CamerasPage() {
  const { value: cameras, error, reload } = useResources<Camera>("cameras");
  const appliance = useAppliance();
  const storedOf = useStored(cameras);
  const [search, setSearch] = useState("");
  const [dialog, open] = useDialog(reload);
  const action = useAction();
  const { route } = useLocation();

  const found = cameras?.filter((camera) => `${keyOf(camera)} ${stateOf(camera)[0]} ${camera.status?.node ?? ""}`.toLowerCase().includes(search.trim().toLowerCase())) ?? [];
  const failing = cameras?.filter(isFailing) ?? [];
  const remove = (camera: Camera) =>
    open((close) => (
      <DeleteDialog what={`camera ${camera.metadata.name}`} url={urlOf(camera)} onClose={close}>
        Recording stops. Its video stays under Recordings, and retention no longer removes any of it.
      </DeleteDialog>
    ));
  const actions = (
    <>
      {!!cameras?.length && <input type="search" placeholder="Search" aria-label="Search" value={search} onInput={(event) => setSearch(event.currentTarget.value)} />}
      {mayAnywhere("operator") && (
        <Button kind="primary" icon={Plus} onClick={() => route("/console/cameras/new")}>
          Add camera
        </Button>
      )}
    </>
  );
  return (
    <Page title="Cameras" actions={actions}>
      <Notice>{error ?? action.error}</Notice>
      <ApplianceNotices status={appliance} />
      {appliance?.disk && <DiskCard disk={appliance.disk} />}
      {failing.length > 0 && found.length > 10 && <Notice>Not being recorded: {failing.map(({ metadata }) => metadata.name).join(", ")}</Notice>}
      {cameras?.length === 0 ? (
        <Empty icon={Cctv} title="There are no cameras yet">
          {mayAnywhere("operator") ? "Add one by its RTSP address, or many at once with reel apply -f." : "An operator of your scope can add them."}
        </Empty>
      ) : (
        cameras && found.length === 0 && <Empty icon={SearchX} title="No camera has that name, state or node" />
      )}
      {found.length > 0 && (
        <Table columns={["Camera", "State", "Bit rate", "Stored", ""]}>
          {found.map((camera) => (
            <tr key={keyOf(camera)}>
              <Cell note={placeOf(camera)}>
                <a href={playerUrl(recordingOf(camera))}>
                  <b>{camera.metadata.name}</b>
                </a>
              </Cell>
              <StateCell resource={camera} />
              <RateCell camera={camera} />
              <Cell note={policyText(camera.spec.pravega.retentionPolicy)}>{storedText(storedOf(camera))}</Cell>
              <Actions>
                <IconButton label={`Share ${camera.metadata.name}`} icon={Link} onClick={() => open((close) => <LinkDialog {...recordingOf(camera)} onClose={close} />)} />
                {may("operator", camera.metadata.namespace) && (
                  <>
                    <LogButton resource={camera} onClick={() => open((close) => <LogDialog resource={camera} onClose={close} />)} />
                    <StartStop resource={camera} onClick={(state) => action.run(() => setState(camera, state).then(reload))} />
                    <IconButton label={`Edit ${camera.metadata.name}`} icon={Pencil} onClick={() => route(path`/console/cameras/${camera.metadata.namespace}/${camera.metadata.name}`)} />
                    <IconButton label={`Delete ${camera.metadata.name}`} icon={Trash2} onClick={() => remove(camera)} />
                  </>
                )}
              </Actions>
            </tr>
          ))}
        </Table>
      )}
      {dialog}
    </Page>
  );
}

function RateCell({ camera }: { camera: Camera }) {
  const main = camera.status?.recordings?.[0];
  const flowing = main && !isFailing(camera) && main.bitsPerSecond > 0;
  return <Cell note={main?.codec && `${main.codec} ${main.width}×${main.height}`}>{flowing ? rateText(main.bitsPerSecond) : "–"}</Cell>;
}

const storedText = (stream?: Stream) => (stream?.begin && stream.end ? `${lengthText(Date.parse(stream.end) - Date.parse(stream.begin))} · ${sizeText(stream.bytes)}` : "–");
