// Cameras, pipelines and secrets as the API has them. What a form does not show is sent back as it came.
import { api, path } from "../api";
import { SECOND } from "../time/format";
import { useLoad } from "../useLoad";

export const KINDS = { cameras: "CameraRecorderPipeline", pipelines: "GStreamerPipeline", secrets: "Secret" } as const;
export type Plural = keyof typeof KINDS;

/** Stands in for a password. Sent back, it means "as it was". */
export const MASK = "xxxxx";

export interface Resource {
  kind: string;
  metadata: { name: string; namespace: string };
  status?: {
    state?: string;
    reason?: string;
    since?: string;
    node?: string;
    recordings?: { stream: string; codec?: string; width?: number; height?: number; bitsPerSecond: number; warnings?: string[] }[];
    process?: { restarts: number };
    usedBy?: { name: string }[];
    parameters?: string[];
  };
}

export interface Variable {
  name: string;
  value?: string;
  valueFrom?: unknown;
}

export interface Runnable extends Resource {
  spec: { state?: string; env?: Variable[] };
}

export interface RetentionPolicy {
  retentionPolicyType?: string;
  retentionDays?: number;
  retentionBytes?: number;
}

export interface Source {
  url?: string;
  address?: string;
  port?: string;
  path?: string;
  subPath?: string;
  secret?: string;
  audio?: boolean;
}

export interface Camera extends Runnable {
  spec: Runnable["spec"] & { camera: Source; pravega: { stream: string; retentionPolicy?: RetentionPolicy } };
}

export interface Pipeline extends Runnable {
  spec: Runnable["spec"] & { arguments?: Record<string, string>; livenessProbe?: { enabled: boolean }; restartPolicy?: string };
}

export interface Secret extends Resource {
  type?: string;
  stringData: Record<string, string>;
}

export interface Stream {
  scope: string;
  stream: string;
  begin?: string;
  end?: string;
  bytes: number;
  recording: boolean;
}

export const keyOf = ({ metadata }: Resource) => `${metadata.namespace}/${metadata.name}`;

export function urlOf({ kind, metadata }: Resource): string {
  const plural = Object.entries(KINDS).find(([, known]) => known === kind)?.[0] ?? "";
  return path`/api/v1/scopes/${metadata.namespace}/${plural}/${metadata.name}`;
}

/** All that the user may see, kept up to date. */
export const useResources = <T extends Resource>(plural: Plural) => useLoad((signal) => api<T[]>(`/api/v1/${plural}`, { signal }), [plural], 2 * SECOND);

export const loadStreams = (scope: string, signal: AbortSignal) => api<Stream[]>(path`/api/v1/scopes/${scope}/streams`, { signal });

/** A new thing never replaces another of its name. */
export const put = (url: string, value: unknown, isNew: boolean) =>
  api(url, { method: "PUT", body: JSON.stringify(value), headers: isNew ? { "If-None-Match": "*" } : {} });

export const manifestOf = (resource: Resource) => ({ ...resource, status: undefined });

export const save = (resource: Resource, isNew: boolean) => put(urlOf(resource), manifestOf(resource), isNew);
