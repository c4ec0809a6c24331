package fleet

import (
	"encoding/json"
	"time"

	"reel/internal/logbook"
	"reel/internal/manifest"
	"reel/internal/pipeline"
	"reel/recorder"
)

// The states of what does not run. The others are those of packages recorder and pipeline.
const (
	Stopped     = "stopped"
	Stopping    = "stopping"
	Standby     = "standby"
	Waiting     = "waiting"
	ConfigError = "config-error"
)

// Status is how a camera or a pipeline is doing.
type Status struct {
	State  string    `json:"state,omitempty"`
	Reason string    `json:"reason,omitempty"`
	Since  time.Time `json:"since,omitzero"`
	// Recordings has a running camera's main stream, and then its small one.
	Recordings []recorder.Status `json:"recordings,omitempty"`
	Process    *pipeline.Status  `json:"process,omitempty"`
}

// Healthy reports that the work is being done.
func (s Status) Healthy() bool {
	return s.State == string(recorder.Recording) || s.State == string(pipeline.Running) || s.State == string(pipeline.Completed)
}

// Expected reports that this server ought to be doing the work.
func (s Status) Expected() bool {
	return s.State != Stopped && s.State != Stopping && s.State != Standby
}

// Status is zero for an unknown resource.
func (f *Fleet) Status(id manifest.ID) Status {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if m := f.members[id]; m != nil {
		return f.statusOf(m)
	}
	return Status{}
}

// Statuses covers every camera and pipeline.
func (f *Fleet) Statuses() map[manifest.ID]Status {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	statuses := make(map[manifest.ID]Status, len(f.members))
	for id, m := range f.members {
		statuses[id] = f.statusOf(m)
	}
	return statuses
}

func (f *Fleet) statusOf(m *member) Status {
	if m.run != nil {
		return m.run.status()
	}
	status := m.idle
	if status.State == Stopped && f.ending[m.resource.ID()] != nil {
		status.State = Stopping
	}
	return status
}

// Log returns a resource's latest lines that follow a number.
func (f *Fleet) Log(id manifest.ID, after int64) []logbook.Line {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if m := f.members[id]; m != nil {
		return m.log.After(after)
	}
	return []logbook.Line{}
}

// inputsOf leaves out the retention policy, which is adopted on the fly, and what only Kubernetes heeds.
func inputsOf(resource *manifest.Resource, all manifest.Set) string {
	spec := resource.Spec
	inputs := []any{spec.Camera, resource.Streams(), spec.Env, spec.Arguments, spec.LivenessProbe, spec.RestartPolicy}
	for _, id := range resource.Secrets() {
		if secret := all[id]; secret != nil {
			inputs = append(inputs, secret.StringData)
		}
	}
	encoded, _ := json.Marshal(inputs) // it all came from JSON
	return string(encoded)
}
