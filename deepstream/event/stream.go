package event

import "reel/video/journal"

// Tag marks the event stream of a camera.
const Tag = journal.Tag
