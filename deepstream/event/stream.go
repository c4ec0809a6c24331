package event

import "reel/store"

// Tag marks the event stream of a camera.
const Tag = "events"

// StreamSuffix ends the name of a camera's event stream.
const StreamSuffix = "-events"

// StreamOf names the event stream of a recording.
func StreamOf(recording store.Name) store.Name {
	return store.Name{Scope: recording.Scope, Stream: recording.Stream + StreamSuffix}
}
