package journal

import "reel/store"

// Tag marks an event stream that is cut and deleted with its recording.
const Tag = "events"

// StreamSuffix ends the name of a camera's event stream.
const StreamSuffix = "-events"

// StreamOf names the event stream of a recording.
func StreamOf(recording store.Name) store.Name {
	return store.Name{Scope: recording.Scope, Stream: recording.Stream + StreamSuffix}
}
