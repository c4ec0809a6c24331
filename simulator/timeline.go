package simulator

import (
	"sort"
	"time"

	"reel/video/synth"
)

// source is an endless video. A frame has an index, in decoding order, and a number, in display order.
type source interface {
	traits() traits
	// offset is the time from frame 0 to a numbered frame, by the camera's own clock.
	offset(number int64) time.Duration
	// plan describes the frame at an index.
	plan(index int64, t *timeline) frame
	// parameterSets are those in force at a time.
	parameterSets(at time.Time) [][]byte
	newEncoder() encoder
}

type traits struct {
	codec Codec
	fps   float64
	// period is the time after which the pattern of key frames repeats.
	period time.Duration
	// delay is the most that a frame's number exceeds its index.
	delay int64
}

type frame struct {
	index, number int64
	captured      time.Time
	kind          synth.Kind
}

func (f frame) key() bool { return f.kind == synth.Key }

func (f frame) stamp() synth.Stamp {
	return synth.Stamp{Number: uint32(f.number), Captured: f.captured}
}

// encoder makes one session's frames.
type encoder interface {
	// encode returns the frame's parameter sets, and its other NAL units, valid until the next call.
	encode(f frame) (parameterSets, units [][]byte)
}

// timeline places a source's frames in true time.
type timeline struct {
	source   source
	epoch    time.Time // when frame 0 is captured
	speed    float64   // of the camera's clock against true time
	slowdown *fault
}

func (t *timeline) captured(number int64) time.Time {
	at := t.epoch.Add(time.Duration(float64(t.source.offset(number)) / t.speed))
	if t.slowdown == nil {
		return at
	}
	return t.slowdown.stretch(at, max(1, t.source.traits().fps/t.slowdown.knob("fps")))
}

// due is when the frame at an index is sent: frames leave evenly, and none before it is captured.
func (t *timeline) due(index int64) time.Time {
	return t.captured(index + t.source.traits().delay)
}

// frameAt is the number of the last frame captured by a time, or 0.
func (t *timeline) frameAt(at time.Time) int64 {
	bound := 1
	for bound < 1<<32 && !t.captured(int64(bound)).After(at) {
		bound *= 2
	}
	return int64(sort.Search(bound, func(n int) bool { return t.captured(int64(n) + 1).After(at) }))
}

// nextIndex is the first frame due after a time.
func (t *timeline) nextIndex(at time.Time) int64 {
	return max(0, t.frameAt(at)+1-t.source.traits().delay)
}

// restarted is the timeline of a camera switched on at epoch.
func (t timeline) restarted(epoch time.Time) timeline {
	t.epoch = epoch
	if t.slowdown != nil {
		t.slowdown = new(*t.slowdown)
		t.slowdown.start = epoch.Add(t.slowdown.duration("after"))
	}
	return t
}
