package operator

import (
	"slices"
	"strings"

	kube "sigs.k8s.io/controller-runtime/pkg/client"

	"reel/internal/manifest"
)

// streamsAnnotation lists what a workload writes, which its pipeline's present spec may no longer show.
const streamsAnnotation = "reel-operator/streams"

// writers says who is writing each stream. Reel cannot see pods, and the store would only
// refuse whichever opens the stream second: after a restart, that may be the camera.
type writers map[string]manifest.ID

func streamsOf(resource *manifest.Resource) (streams []string) {
	for _, name := range resource.Streams() {
		streams = append(streams, name.String())
	}
	return streams
}

func writersAmong(workloads map[string][]kube.Object) writers {
	found := writers{}
	for name, ofName := range workloads {
		for _, workload := range ofName {
			if isActive(workload) {
				id := manifest.ID{Kind: manifest.KindPipeline, Scope: workload.GetNamespace(), Name: name}
				found.add(id, strings.Fields(workload.GetAnnotations()[streamsAnnotation]))
			}
		}
	}
	return found
}

func (n *namespace) addCameraWriters(found writers) {
	for id, held := range n.held {
		if held.Runs() {
			found.add(id, streamsOf(held.Resource))
		}
	}
}

func (w writers) add(id manifest.ID, streams []string) {
	for _, stream := range streams {
		w[stream] = id
	}
}

// conflict is nil if nobody else writes what the resource would.
func (w writers) conflict(resource *manifest.Resource) *obstacle {
	streams := streamsOf(resource)
	i := slices.IndexFunc(streams, func(stream string) bool {
		writer, taken := w[stream]
		return taken && writer != resource.ID()
	})
	if i < 0 || !resource.Runs() {
		return nil
	}
	return because(reasonConflict, "%s already writes stream %s: choose another stream, or stop that one", w[streams[i]], streams[i])
}
