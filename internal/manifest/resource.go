// Package manifest reads and checks the YAML that describes cameras, secrets and
// pipelines. docs/manifests.md is its manual.
package manifest

import (
	"fmt"
	"strings"

	"reel/store"
)

// Kind is a resource's type.
type Kind string

// The kinds of resource.
const (
	KindCamera   Kind = "CameraRecorderPipeline"
	KindPipeline Kind = "GStreamerPipeline"
	KindSecret   Kind = "Secret"
)

// Kinds lists them all.
var Kinds = []Kind{KindCamera, KindPipeline, KindSecret}

// The values of spec.state.
const (
	Running = "Running"
	Stopped = "Stopped"
)

// DefaultScope holds the resources that name no namespace.
const DefaultScope = "default"

// Noun is the kind's short name.
func (k Kind) Noun() string {
	return map[Kind]string{KindCamera: "camera", KindPipeline: "pipeline", KindSecret: "secret"}[k]
}

// APIVersion is the one version that the kind has.
func (k Kind) APIVersion() string {
	if k == KindSecret {
		return "v1"
	}
	return "gstreamer.dellemc.com/v1alpha1"
}

// ParseKind takes a kind or its noun, in any case, singular or plural.
func ParseKind(text string) (Kind, error) {
	singular := strings.TrimSuffix(strings.ToLower(text), "s")
	for _, kind := range Kinds {
		if singular == kind.Noun() || singular == strings.ToLower(string(kind)) {
			return kind, nil
		}
	}
	return "", fmt.Errorf("%w kind %.40q: use camera, pipeline or secret", store.ErrInvalid, text)
}

// ID identifies a resource.
type ID struct {
	Kind  Kind   `json:"kind"`
	Scope string `json:"scope"`
	Name  string `json:"name"`
}

func (id ID) String() string { return id.Kind.Noun() + " " + id.Scope + "/" + id.Name }

// Resource is one document. Parse returns it checked and with its defaults
// filled in. It is shared from then on, so a change is made to a Clone.
type Resource struct {
	APIVersion string   `json:"apiVersion"`
	Kind       Kind     `json:"kind"`
	Metadata   Metadata `json:"metadata"`
	Spec       *Spec    `json:"spec,omitempty"`

	Type string `json:"type,omitempty"`
	// Parse decodes Data into StringData.
	Data       map[string]string `json:"data,omitempty"`
	StringData map[string]string `json:"stringData,omitempty"`

	origin *origin
}

// Metadata names a resource.
type Metadata struct {
	Name      string            `json:"name"`
	Namespace string            `json:"namespace,omitempty"`
	Labels    map[string]string `json:"labels,omitempty"`
}

// Spec describes a camera or a pipeline.
type Spec struct {
	Camera  *Camera  `json:"camera,omitempty"`
	Pravega *Pravega `json:"pravega,omitempty"`

	State string     `json:"state"`
	Env   []Variable `json:"env,omitempty"`

	Arguments     map[string]string `json:"arguments,omitempty"`
	LivenessProbe *LivenessProbe    `json:"livenessProbe,omitempty"`
	RestartPolicy string            `json:"restartPolicy,omitempty"`

	// These matter only on Kubernetes.
	Image      string        `json:"image,omitempty"`
	PullPolicy string        `json:"pullPolicy,omitempty"`
	Replicas   *int64        `json:"replicas,omitempty"`
	Resources  *Requirements `json:"resources,omitempty"`
}

// Camera says where the video comes from.
type Camera struct {
	URL     string `json:"url,omitempty"`
	Address string `json:"address,omitempty"`
	Port    string `json:"port,omitempty"`
	Path    string `json:"path,omitempty"`
	SubPath string `json:"subPath,omitempty"`
	Secret  string `json:"secret,omitempty"`
	Audio   bool   `json:"audio,omitempty"`
}

// Pravega says where the video goes, on either kind of store.
type Pravega struct {
	Stream          string          `json:"stream"`
	RetentionPolicy RetentionPolicy `json:"retentionPolicy,omitzero"`
}

// RetentionPolicy says how much of it stays.
type RetentionPolicy struct {
	Type  string  `json:"retentionPolicyType,omitempty"`
	Days  float64 `json:"retentionDays,omitempty"`
	Bytes Size    `json:"retentionBytes,omitempty"`
}

// Size is a number of bytes, which may be written with a unit.
type Size int64

// Variable is an entry of spec.env.
type Variable struct {
	Name      string       `json:"name"`
	Value     string       `json:"value,omitempty"`
	ValueFrom *ValueSource `json:"valueFrom,omitempty"`
}

// ValueSource takes a variable's value from a Secret in the same scope.
type ValueSource struct {
	SecretKeyRef struct {
		Name string `json:"name"`
		Key  string `json:"key"`
	} `json:"secretKeyRef"`
}

// LivenessProbe restarts a pipeline whose /ishealthy fails.
type LivenessProbe struct {
	Enabled             bool     `json:"enabled"`
	Port                int64    `json:"port,omitempty"`
	InitialDelaySeconds *float64 `json:"initialDelaySeconds,omitempty"`
	PeriodSeconds       float64  `json:"periodSeconds,omitempty"`
	TimeoutSeconds      float64  `json:"timeoutSeconds,omitempty"`
	FailureThreshold    int64    `json:"failureThreshold,omitempty"`
}

// Requirements are a container's requests and limits.
type Requirements struct {
	Requests map[string]string `json:"requests,omitempty"`
	Limits   map[string]string `json:"limits,omitempty"`
}

// ID identifies the resource.
func (r *Resource) ID() ID { return ID{r.Kind, r.Metadata.Namespace, r.Metadata.Name} }

// Runs reports whether it is a camera or a pipeline that should be running.
func (r *Resource) Runs() bool { return r.Spec != nil && r.Spec.State == Running }

// Secrets lists the secrets that the resource uses.
func (r *Resource) Secrets() (used []ID) {
	if r.Spec == nil {
		return nil
	}
	if r.Spec.Camera != nil && r.Spec.Camera.Secret != "" {
		used = append(used, r.secretID(r.Spec.Camera.Secret))
	}
	for _, variable := range r.Spec.Env {
		if variable.ValueFrom != nil {
			used = append(used, r.secretID(variable.ValueFrom.SecretKeyRef.Name))
		}
	}
	return used
}

func (r *Resource) secretID(name string) ID { return ID{KindSecret, r.Metadata.Namespace, name} }

// Streams lists the recordings that the resource writes while it runs, as far as its manifest shows.
func (r *Resource) Streams() []store.Name {
	switch r.Kind {
	case KindCamera:
		return r.cameraStreams()
	case KindPipeline:
		return r.sinkStreams()
	}
	return nil
}

// Set is every resource that there is.
type Set map[ID]*Resource
