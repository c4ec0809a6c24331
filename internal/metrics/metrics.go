// Package metrics serves the appliance's state to Prometheus. It works everything
// out when it is scraped, so that recording pays nothing for it.
package metrics

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"reel/internal/cluster"
	"reel/internal/diskguard"
	"reel/internal/fleet"
	"reel/internal/manifest"
	"reel/recorder"
	"reel/store"
)

// Source is what is measured.
type Source struct {
	Fleet *fleet.Fleet
	Store store.Store
	Disk  *diskguard.Guard
	// StoreProblem is nil while the store answers.
	StoreProblem func() error
}

// Handler answers a scrape.
func Handler(source Source) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(source, collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), collectors.NewGoCollector())
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}

type family struct {
	description *prometheus.Desc
	kind        prometheus.ValueType
}

func gauge(name, help string, labels ...string) family {
	return family{prometheus.NewDesc("reel_"+name, help, labels, nil), prometheus.GaugeValue}
}

func counter(name, help string, labels ...string) family {
	return family{gauge(name, help, labels...).description, prometheus.CounterValue}
}

var (
	active    = gauge("server_active", "1 if this node is in touch with the store, and runs its share.")
	leader    = gauge("node_leader", "1 if this is the node that places the work.")
	nodes     = gauge("nodes", "The nodes that this one knows of.", "state")
	skew      = gauge("node_clock_offset_seconds", "How far a node's clock is ahead of this one's, or 0 if under 2 s.", "node")
	storeUp   = gauge("store_up", "1 if the store answers.")
	diskFree  = gauge("disk_free_bytes", "Free space on the embedded store's volume.")
	diskTotal = gauge("disk_size_bytes", "Size of that volume.")
	diskFloor = gauge("disk_floor_bytes", "The free space that recording leaves.")
	diskFull  = gauge("disk_full", "1 while recording is paused for want of space.")

	cameraUp    = gauge("camera_up", "1 if the camera is being recorded, 0 if it should be and is not.", "scope", "camera")
	cameraState = gauge("camera_state", "1 for the camera's present state.", "scope", "camera", "state")
	frames      = counter("camera_frames_total", "Frames stored.", "scope", "camera", "stream")
	bytes       = counter("camera_bytes_total", "Bytes stored.", "scope", "camera", "stream")
	lost        = counter("camera_lost_frames_total", "Frames that were not stored.", "scope", "camera", "stream", "cause")
	connections = counter("camera_connections_total", "Connections made to the camera.", "scope", "camera", "stream")
	buffered    = gauge("camera_buffered_bytes", "Video that waits for the store.", "scope", "camera", "stream")
	lastStored  = gauge("camera_last_stored_timestamp_seconds", "When the latest frame was stored.", "scope", "camera", "stream")

	pipelineUp    = gauge("pipeline_up", "1 if the pipeline runs or has completed, 0 if it should run and does not.", "scope", "pipeline")
	pipelineState = gauge("pipeline_state", "1 for the pipeline's present state.", "scope", "pipeline", "state")
	restarts      = counter("pipeline_restarts_total", "Times that the command was started again.", "scope", "pipeline")
)

type scrape chan<- prometheus.Metric

func (s scrape) number(f family, value int64, labels ...string) {
	s <- prometheus.MustNewConstMetric(f.description, f.kind, float64(value), labels...)
}

func (s scrape) truth(f family, value bool, labels ...string) {
	s.number(f, map[bool]int64{true: 1}[value], labels...)
}

// Describe says nothing, as the series come and go with the cameras.
func (Source) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector.
func (source Source) Collect(to chan<- prometheus.Metric) {
	s := scrape(to)
	s.cluster(source.Fleet.Node())
	s.truth(storeUp, source.StoreProblem() == nil)
	if volume, isVolume := source.Store.(store.Volume); isVolume {
		if free, total, err := volume.Space(); err == nil {
			s.number(diskFree, free)
			s.number(diskTotal, total)
			s.number(diskFloor, source.Disk.Floor(total))
			s.truth(diskFull, source.Disk.Room() != nil)
		}
	}
	for id, status := range source.Fleet.Statuses() {
		up, state := cameraUp, cameraState
		if id.Kind == manifest.KindPipeline {
			up, state = pipelineUp, pipelineState
		}
		if s.number(state, 1, id.Scope, id.Name, status.State); status.Expected() {
			s.truth(up, status.Healthy(), id.Scope, id.Name)
		}
		if status.Process != nil {
			s.number(restarts, status.Process.Restarts, id.Scope, id.Name)
		}
		for _, recording := range status.Recordings {
			s.recording(id, recording)
		}
	}
}

func (s scrape) cluster(node *cluster.Node) {
	s.truth(active, node.Role() == cluster.Active)
	s.truth(leader, node.Leads())
	counts := map[cluster.State]int64{cluster.Up: 0, cluster.Leaving: 0, cluster.Down: 0}
	for _, member := range node.Members() {
		if counts[member.State]++; member.State != cluster.Down {
			s.number(skew, int64(member.ClockOffset), member.Name)
		}
	}
	for state, count := range counts {
		s.number(nodes, count, string(state))
	}
}

func (s scrape) recording(id manifest.ID, status recorder.Status) {
	labels := []string{id.Scope, id.Name, status.Stream}
	s.number(frames, status.Frames, labels...)
	s.number(bytes, status.Bytes, labels...)
	s.number(connections, status.Connections, labels...)
	s.number(buffered, status.BufferedBytes, labels...)
	if !status.LastStored.IsZero() {
		s.number(lastStored, status.LastStored.Unix(), labels...)
	}
	for cause, count := range status.Lost {
		s.number(lost, count, append(labels, string(cause))...)
	}
}
