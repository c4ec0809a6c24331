package fleet

import (
	"context"
	"encoding/json"
	"time"

	"reel/internal/cluster"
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
	Moving      = "moving"
	Unknown     = "unknown"
	ConfigError = "config-error"
)

const movingReason = "it is passing from one node to another"

// Status is how a camera or a pipeline is doing.
type Status struct {
	State  string    `json:"state,omitempty"`
	Reason string    `json:"reason,omitempty"`
	Since  time.Time `json:"since,omitzero"`
	// Node names the node that runs it.
	Node string `json:"node,omitempty"`
	// Recordings has a running camera's main stream, and then its small one.
	Recordings []recorder.Status `json:"recordings,omitempty"`
	Process    *pipeline.Status  `json:"process,omitempty"`
}

// Healthy reports that the work is being done.
func (s Status) Healthy() bool {
	return s.State == string(recorder.Recording) || s.State == string(pipeline.Running) || s.State == string(pipeline.Completed)
}

// Expected reports that the work ought to be being done.
func (s Status) Expected() bool {
	return s.State != Stopped && s.State != Stopping && s.State != Standby && s.State != Moving
}

// Status is a resource's, wherever it runs. It is zero for an unknown one.
func (f *Fleet) Status(id manifest.ID) Status {
	at := f.config.Node.Locate(id)
	f.mutex.Lock()
	m, duty := f.members[id], f.orders.Duties[id]
	var status Status
	if m != nil {
		status = f.statusOf(m, at)
	}
	f.mutex.Unlock()
	if m == nil || at.Here || at.Node == "" || duty == cluster.Run {
		return status
	}
	return f.remoteStatus(id, at, status.State == Stopped)
}

// Statuses covers what this node answers for: what it runs and, if it leads or stands by, what no node does.
func (f *Fleet) Statuses() map[manifest.ID]Status {
	node := f.config.Node
	answersForRest := node.Leads() || node.Role() != cluster.Active
	f.mutex.Lock()
	defer f.mutex.Unlock()
	statuses := map[manifest.ID]Status{}
	for id, m := range f.members {
		own := f.orders.Duties[id] != cluster.None
		if !own && !answersForRest {
			continue
		}
		if at := node.Locate(id); own || at.Node == "" {
			statuses[id] = f.statusOf(m, at)
		}
	}
	return statuses
}

func (f *Fleet) statusOf(m *member, at cluster.Location) Status {
	status, id := m.idle, m.resource.ID()
	switch duty := f.orders.Duties[id]; {
	case m.run != nil && duty == cluster.Prepare:
		status = Status{State: Moving, Reason: movingReason}
	case m.run != nil:
		status = m.run.status()
	case status.State == Stopped && f.ending[id] != nil:
		status.State = Stopping
	case status.State == Waiting && duty == cluster.None:
		if status.Reason = at.Reason; f.orders.Role == cluster.Standby {
			status.State = Standby
		}
	}
	status.Node = at.Name
	return status
}

// Log returns a resource's latest lines that follow a number, from the node that runs it.
func (f *Fleet) Log(ctx context.Context, id manifest.ID, after int64) ([]logbook.Line, error) {
	if at := f.config.Node.Locate(id); at.Node != "" && !at.Here {
		lines, err := f.remoteLog(ctx, id)
		return logbook.After(lines, after), err
	}
	return f.localLog(id, after), nil
}

func (f *Fleet) localLog(id manifest.ID, after int64) []logbook.Line {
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
