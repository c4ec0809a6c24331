import { Pencil, Plus, Trash2, Workflow } from "lucide-preact";
import { useState } from "preact/hooks";
import { Button, Empty, Field, IconButton, Notice, Page } from "../ui";
import { CheckField, DeleteDialog, FormDialog, NameFields, TextField, useAction, useDialog } from "./forms";
import { KINDS, keyOf, type Pipeline, save, urlOf, useResources, type Variable } from "./resources";
import { EVERYWHERE, may } from "./session";
import { Actions, Cell, LogButton, LogDialog, placeOf, StartStop, StateCell, setState, Table } from "./tables";

const ENTRYPOINT = "ENTRYPOINT";
const commandOf = (pipeline?: Pipeline) => pipeline?.spec.env?.find(({ name }) => name === ENTRYPOINT)?.value?.trim() ?? "";

export function PipelinesPage() {
  const { value: pipelines, error, reload } = useResources<Pipeline>("pipelines");
  const [dialog, open] = useDialog(reload);
  const action = useAction();
  const mayChange = may("admin", EVERYWHERE);
  const switchTo = (pipeline: Pipeline, state: "start" | "stop") =>
    state === "start" && pipeline.status?.parameters
      ? open((close) => <StartDialog pipeline={pipeline} onClose={close} />)
      : action.run(() => setState(pipeline, state).then(reload));
  const remove = (pipeline: Pipeline) =>
    open((close) => (
      <DeleteDialog what={`pipeline ${pipeline.metadata.name}`} url={urlOf(pipeline)} onClose={close}>
        Its command is stopped. What it has recorded stays.
      </DeleteDialog>
    ));
  const add = (
    <Button kind="primary" icon={Plus} onClick={() => open((close) => <PipelineDialog onClose={close} />)}>
      Add pipeline
    </Button>
  );
  return (
    <Page title="Pipelines" actions={mayChange && add}>
      <Notice>{error ?? action.error}</Notice>
      {pipelines?.length === 0 && (
        <Empty icon={Workflow} title="There are no pipelines">
          A pipeline is a command that Reel keeps running, such as gst-launch-1.0 copying or analysing a recording.
          {!mayChange && " Only an admin of the whole appliance can add one."}
        </Empty>
      )}
      {!!pipelines?.length && (
        <Table columns={["Pipeline", "State", "Command", ""]}>
          {pipelines.map((pipeline) => (
            <tr key={keyOf(pipeline)}>
              <Cell note={placeOf(pipeline)}>
                <b>{pipeline.metadata.name}</b>
              </Cell>
              <StateCell resource={pipeline} />
              <Cell note={!!pipeline.status?.process?.restarts && `Restarts: ${pipeline.status.process.restarts}`}>
                <code>{commandOf(pipeline)}</code>
              </Cell>
              <Actions>
                <LogButton resource={pipeline} onClick={() => open((close) => <LogDialog resource={pipeline} onClose={close} />)} />
                {mayChange && (
                  <>
                    <StartStop resource={pipeline} onClick={(state) => switchTo(pipeline, state)} />
                    <IconButton label={`Edit ${pipeline.metadata.name}`} icon={Pencil} onClick={() => open((close) => <PipelineDialog existing={pipeline} onClose={close} />)} />
                    <IconButton label={`Delete ${pipeline.metadata.name}`} icon={Trash2} onClick={() => remove(pipeline)} />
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

function StartDialog({ pipeline, onClose }: { pipeline: Pipeline; onClose(): void }) {
  const [values, setValues] = useState(pipeline.spec.arguments ?? {});
  return (
    <FormDialog title={`Start ${pipeline.metadata.name}`} action="Start" onSubmit={() => setState(pipeline, "start", { arguments: values })} onClose={onClose}>
      {pipeline.status?.parameters?.map((name) => (
        <TextField key={name} label={name} name={name} required value={values[name] ?? ""} onChange={(value) => setValues((old) => ({ ...old, [name]: value }))} />
      ))}
    </FormDialog>
  );
}

/** Those that fit on a line of the form. The others are kept as they are. */
const isPlain = ({ name, value, valueFrom }: Variable) => name !== ENTRYPOINT && !valueFrom && !value?.includes("\n");

function readVariables(text: string): Variable[] {
  return text.split("\n").flatMap((line) => {
    const [, name, value] = /^\s*([^=\s]+)=(.*)$/.exec(line) ?? [];
    if (!name && line.trim()) throw new Error("Write each variable on a line of its own, as NAME=value.");
    return name ? { name, value } : [];
  });
}

function PipelineDialog({ existing, onClose }: { existing?: Pipeline; onClose(): void }) {
  const former = existing?.spec ?? {};
  const [metadata, setMetadata] = useState(existing?.metadata ?? { name: "", namespace: "default" });
  const [command, setCommand] = useState(commandOf(existing));
  const [variables, setVariables] = useState((former.env ?? []).filter(isPlain).map(({ name, value }) => `${name}=${value ?? ""}`).join("\n"));
  const [probed, setProbed] = useState(former.livenessProbe?.enabled ?? false);
  const [once, setOnce] = useState(former.restartPolicy === "OnFailure");
  const submit = async () => {
    const stored = former.env?.find(({ name }) => name === ENTRYPOINT);
    const kept = (former.env ?? []).filter((variable) => variable !== stored && !isPlain(variable));
    const env = [stored && command === commandOf(existing) ? stored : { name: ENTRYPOINT, value: command }, ...readVariables(variables), ...kept];
    const asked = [...command.matchAll(/\$\{(\w+)\}/g)].map(([, name]) => name ?? "").filter((name) => name !== "PRAVEGA_SCOPE" && !env.some((variable) => variable.name === name));
    const given = Object.fromEntries(Object.entries(former.arguments ?? {}).filter(([name]) => asked.includes(name)));
    const state = asked.every((name) => name in given) ? former.state : "Stopped";
    const spec = { ...former, env, state, arguments: given, livenessProbe: { ...former.livenessProbe, enabled: probed }, restartPolicy: once ? "OnFailure" : undefined };
    const pipeline: Pipeline = { kind: KINDS.pipelines, metadata, spec };
    await save(pipeline, !existing);
  };
  return (
    <FormDialog title={existing ? "Edit pipeline" : "Add pipeline"} action="Save" onSubmit={submit} onClose={onClose}>
      <NameFields value={metadata} isNew={!existing} onChange={setMetadata} />
      <Field label="Command" hint="It is split at spaces, with no shell. Each ${NAME} is filled in from the variables, or asked for at the start.">
        <textarea name="command" class="console-code" required rows={5} spellcheck={false} placeholder="gst-launch-1.0 pravegasrc stream=yard/gate ! pravegasink stream=yard/copy sync=false" value={command} onInput={(event) => setCommand(event.currentTarget.value)} />
      </Field>
      <Field label="Variables">
        <textarea name="variables" class="console-code" rows={2} spellcheck={false} placeholder="GST_DEBUG=WARN" value={variables} onInput={(event) => setVariables(event.currentTarget.value)} />
      </Field>
      <CheckField label="Restart it when its /ishealthy fails" name="probe" value={probed} onChange={setProbed} />
      <CheckField label="Do not restart it after it has succeeded" name="once" value={once} onChange={setOnce} />
    </FormDialog>
  );
}
