// Package event reads and writes detection events in DeepStream's two schemas.
//
// A moving object is told by an event for each frame that was looked at. A still
// one is told once, as Stopped or Parked, and stays where it is until its next
// event or for Hold, whichever comes first.
package event

import (
	"math"
	"time"

	"reel/index"
)

const (
	// Hold is how long a still object is believed without news of it. It bounds how
	// far back a reader looks, and what a dead detector or a truncation gets wrong.
	Hold = 10 * time.Minute
	// RestateEvery is how often, in the video's time, a writer repeats that an object is still there.
	RestateEvery = Hold / 2
)

// Kind is the full schema's event.type. The minimal schema's objects are all Moving.
type Kind string

// The kinds.
const (
	Entry   Kind = "entry"
	Moving  Kind = "moving"
	Stopped Kind = "stopped"
	Parked  Kind = "parked"
	// Exit ends an object. Its time is when the object was found gone, its box the last known.
	Exit Kind = "exit"
	// Leaving is what Parse makes of another program's exit, which shows the object on its way out.
	Leaving Kind = "leaving"
	// Empty and Reset speak of a place, and tell of no object.
	Empty Kind = "empty"
	Reset Kind = "reset"
)

// Still reports whether the object stays put after the event.
func (k Kind) Still() bool { return k == Stopped || k == Parked }

// Box is a rectangle in pixels, from the frame's top left corner.
type Box struct {
	Left   float64 `json:"left"`
	Top    float64 `json:"top"`
	Right  float64 `json:"right"`
	Bottom float64 `json:"bottom"`
}

// Size is a frame's size in pixels. Zero means that of the recording.
type Size struct {
	Width  int `json:"width"`
	Height int `json:"height"`
}

// NoConfidence stands for a confidence that the event does not give.
const NoConfidence = -1

// Detection is one object in one frame.
type Detection struct {
	// Time is the frame's.
	Time index.Time
	// Sensor is the camera. Reel writes its recording's scope/stream.
	Sensor string
	// Object is the tracker's id, the same in all events of one object. It is empty if there is none.
	Object string
	Class  string
	// Confidence is from 0 to 1, or NoConfidence.
	Confidence float64
	Kind       Kind
	Box        Box
	// Frame is the size of the picture that Box lies in.
	Frame Size
	// Model names what found the object.
	Model string
}

func round(pixels float64) int { return int(math.Round(pixels)) }
