package operator

import (
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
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

func streamsWrittenBy(workload kube.Object) []string {
	return strings.Fields(workload.GetAnnotations()[streamsAnnotation])
}

func writersAmong(workloads map[string][]kube.Object) writers {
	found := writers{}
	for name, ofName := range workloads {
		for _, workload := range ofName {
			if isActive(workload) {
				id := manifest.ID{Kind: manifest.KindPipeline, Scope: workload.GetNamespace(), Name: name}
				found.add(id, streamsWrittenBy(workload))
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

// wouldTakeStream tells whether a pipeline is to write a stream that its workload was not made for.
func wouldTakeStream(pipeline *manifest.Resource, ofName []kube.Object) bool {
	var own []string
	for _, workload := range ofName {
		// A stopped StatefulSet has given its streams up. A Job that has completed stays so.
		if _, isJob := workload.(*batchv1.Job); isJob || isActive(workload) {
			own = append(own, streamsWrittenBy(workload)...)
		}
	}
	return pipeline.Runs() && slices.ContainsFunc(streamsOf(pipeline), func(stream string) bool { return !slices.Contains(own, stream) })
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
