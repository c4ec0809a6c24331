import { PlugZap } from "lucide-preact";
import { useState } from "preact/hooks";
import { api, path } from "../../api";
import { Button, Notice } from "../../ui";
import { useAction } from "../forms";
import type { Camera } from "../resources";

interface Report {
  error?: string;
  codec?: string;
  width?: number;
  height?: number;
  framesPerSecond?: number;
  bitsPerSecond?: number;
  warnings?: string[];
}

export const rateText = (bits: number) => (bits >= 1e6 ? `${(bits / 1e6).toFixed(1)} Mbit/s` : `${Math.round(bits / 1e3)} kbit/s`);

/** Tries the camera as the form now has it. An answer is shown only while it still applies. */
export function Probe({ camera, onMeasured }: { camera: Camera; onMeasured(bitsPerSecond?: number): void }) {
  const { busy, error, run } = useAction();
  const [answer, setAnswer] = useState<{ about: string; report?: Report }>();
  const about = JSON.stringify(camera.spec.camera);
  const test = async () => {
    setAnswer({ about });
    const json = { kind: camera.kind, metadata: { name: camera.metadata.name || "new" }, spec: { camera: camera.spec.camera, env: camera.spec.env } };
    const report = await api<Report>(path`/api/v1/scopes/${camera.metadata.namespace}/probe`, { method: "POST", json });
    setAnswer({ about, report });
    if (!report.error) onMeasured(report.bitsPerSecond);
  };
  const report = answer?.about === about ? answer.report : undefined;
  return (
    <>
      <div class="row">
        <Button icon={PlugZap} disabled={busy || !(camera.spec.camera.url || camera.spec.camera.address)} onClick={() => run(test)}>
          Test connection
        </Button>
        {busy && <span class="muted">Watching the camera for a few seconds…</span>}
      </div>
      <Notice>{answer?.about === about && (error ?? report?.error)}</Notice>
      {report && !report.error && (
        <Notice tone="good">
          Connected{report.codec && `: ${report.codec} ${report.width}×${report.height}, ${report.framesPerSecond ?? 0} frames a second, ${rateText(report.bitsPerSecond ?? 0)}`}
        </Notice>
      )}
      {report?.warnings?.map((warning) => (
        <Notice key={warning} tone="warning">
          {warning}
        </Notice>
      ))}
    </>
  );
}
