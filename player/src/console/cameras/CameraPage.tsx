import { Plus } from "lucide-preact";
import { useLocation, useRoute } from "preact-iso";
import { useState } from "preact/hooks";
import { api, path } from "../../api";
import { sizeText } from "../../time/format";
import { Button, Notice, Page } from "../../ui";
import { useLoad } from "../../useLoad";
import { CheckField, Form, NameFields, SelectField, TextField, useDialog } from "../forms";
import { type Camera, KINDS, loadStreams, type RetentionPolicy, type Secret, type Source, save, useResources } from "../resources";
import { SecretDialog } from "../SecretsPage";
import { homeScope, session } from "../session";
import { useAppliance } from "./appliance";
import { Probe } from "./Probe";
import { Retention } from "./Retention";

export function CameraPage() {
  const { scope, name } = useRoute().params;
  const load = async (signal: AbortSignal) => (scope && name ? api<Camera>(path`/api/v1/scopes/${scope}/cameras/${name}`, { signal }) : undefined);
  const { value: existing, error } = useLoad(load, [scope, name]);
  return (
    <Page title={name ? `Edit ${name}` : "Add camera"}>
      <Notice>{error ?? (session.value === null && "Sign in to change cameras.")}</Notice>
      {session.value && (!name || existing) && <CameraForm key={name} existing={existing} />}
    </Page>
  );
}

const blank = (): Camera => ({ kind: KINDS.cameras, metadata: { name: "", namespace: homeScope("operator") }, spec: { camera: {}, pravega: { stream: "" } } });

function CameraForm({ existing }: { existing?: Camera }) {
  const [camera, setCamera] = useState(existing ?? blank);
  const [measured, setMeasured] = useState(existing?.status?.recordings?.reduce((sum, { bitsPerSecond }) => sum + bitsPerSecond, 0));
  const { route } = useLocation();
  const disk = useAppliance()?.disk;
  const secrets = useResources<Secret>("secrets");
  const [dialog, open] = useDialog(secrets.reload);

  const { metadata, spec } = camera;
  const scope = metadata.namespace;
  const streams = useLoad((signal) => loadStreams(scope, signal), [scope]).value ?? [];
  const setSource = (change: Source) => setCamera((old) => ({ ...old, spec: { ...old.spec, camera: { ...old.spec.camera, ...change } } }));
  const setPravega = (change: { stream?: string; retentionPolicy?: RetentionPolicy }) =>
    setCamera((old) => ({ ...old, spec: { ...old.spec, pravega: { ...old.spec.pravega, ...change } } }));
  const adopt = (secret: Secret) => secret.metadata.namespace === scope && setSource({ secret: secret.metadata.name });

  const secretNames = (secrets.value ?? []).filter((secret) => secret.metadata.namespace === scope).map((secret) => secret.metadata.name);
  const freeStreams = streams.filter(({ stream, recording }) => !recording && !stream.startsWith("clip.")).map(({ stream }) => stream);
  const target = streams.find(({ stream }) => stream === (spec.pravega.stream || metadata.name));
  const leave = () => route("/console/cameras");
  return (
    <div class="card console-sheet">
      <Form action="Save" onSubmit={() => save(camera, !existing).then(leave)} onCancel={leave}>
        <NameFields value={metadata} isNew={!existing} onChange={(metadata) => setCamera((old) => ({ ...old, metadata }))} />
        <h2>Connection</h2>
        <Location source={spec.camera} onChange={setSource} />
        <div class="console-beside">
          <SelectField label="Login" name="secret" options={choices("None", secretNames, spec.camera.secret)} value={spec.camera.secret ?? ""} onChange={(secret) => setSource({ secret })} />
          <Button icon={Plus} onClick={() => open((close) => <SecretDialog scope={scope} onSaved={adopt} onClose={close} />)}>
            Add secret
          </Button>
        </div>
        <TextField label="Small stream (optional)" name="subPath" placeholder="/stream2" hint="The path of the camera's low-resolution stream, which the wall shows." value={spec.camera.subPath ?? ""} onChange={(subPath) => setSource({ subPath })} />
        <CheckField label="Record sound, where the law allows it" name="audio" value={spec.camera.audio ?? false} onChange={(audio) => setSource({ audio })} />
        <Probe camera={camera} onMeasured={setMeasured} />
        <h2>Storage</h2>
        <SelectField label="Record to" name="stream" options={choices("A stream named after the camera", freeStreams, spec.pravega.stream)} value={spec.pravega.stream} onChange={(stream) => setPravega({ stream })} />
        {target && target.bytes > 0 && target.stream !== existing?.spec.pravega.stream && (
          <Notice tone="warning">
            Stream {target.stream} already holds {sizeText(target.bytes)} of video. New video follows it, and the retention chosen here applies to all of it.
          </Notice>
        )}
        <Retention policy={spec.pravega.retentionPolicy ?? (existing ? { retentionPolicyType: "none" } : {})} bitsPerSecond={measured} disk={disk} stored={target?.bytes ?? 0} onChange={(retentionPolicy) => setPravega({ retentionPolicy })} />
      </Form>
      {dialog}
    </div>
  );
}

/** The options of a list that always holds its present value. */
const choices = (none: string, names: string[], present?: string): [string, string][] => [
  ["", none],
  ...[...new Set([...names, ...(present ? [present] : [])])].map((name): [string, string] => [name, name]),
];

/** Keeps to the manner in which the manifest gave it. */
function Location({ source, onChange }: { source: Source; onChange(change: Source): void }) {
  if (source.address === undefined) {
    return <TextField label="RTSP address" name="url" required placeholder="rtsp://192.168.1.20:554/stream1" hint="The camera's manual or web page gives it." value={source.url ?? ""} onChange={(url) => onChange({ url })} />;
  }
  return (
    <>
      <div class="console-pair">
        <TextField label="Host" name="address" required value={source.address} onChange={(address) => onChange({ address })} />
        <TextField label="Port" name="port" placeholder="554" value={source.port ?? ""} onChange={(port) => onChange({ port })} />
      </div>
      <TextField label="Path" name="path" placeholder="/" value={source.path ?? ""} onChange={(path) => onChange({ path })} />
    </>
  );
}
