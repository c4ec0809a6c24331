package hls

import (
	"math"

	"reel/index"
	"reel/video"
	"reel/video/fmp4"
)

// retimer mends the times of the fragments that go into a segment, where browsers would stumble over them.
type retimer struct {
	// followed says that another frame is stored after the range.
	followed bool

	samples []fmp4.Located
	// previous is the picture that was last put in the output, in the fragment at previousAt.
	previous    fmp4.Located
	previousAt  int
	correctable bool
}

// meet alters a frame that is about to follow out, and the duration of the picture that out ends with.
func (r *retimer) meet(out []byte, next video.Frame) {
	// A payload that does not parse has no samples, and goes out as it is.
	r.samples, _ = fmp4.AppendSamples(r.samples[:0], next.Payload, nil)
	if len(r.samples) == 0 {
		r.correctable = false
		return
	}
	first := r.samples[0]
	// Every audio packet is a sync sample, so the frame's own flag decides.
	if next.Key() {
		alignToMicrosecond(&first, next.Payload)
	}
	if duration := first.DecodeTime - r.previous.DecodeTime; r.correctable && first.TrackID == r.previous.TrackID &&
		!next.Flags.Has(index.Discontinuity) && duration > 0 && duration <= math.MaxInt32 {
		r.previous.SetDuration(out[r.previousAt:], uint32(duration))
	}
	r.previous = first
	r.correctable = first.DecodeTime >= 0 && (len(r.samples) == 1 || r.samples[1].TrackID != first.TrackID)
}

// hls.js has the browser subtract its first picture's time, as seconds in a float64. At the size of TAI
// that can round up to the next microsecond, which puts the picture before zero and drops its whole GOP.
// So a key frame of such a time is moved back to a whole microsecond: nine ticks at 90 kHz make a hundred.
func alignToMicrosecond(key *fmp4.Located, payload []byte) {
	const hugeTime, ticks = 1 << 42, 9
	if key.DecodeTime > hugeTime {
		key.SetDecodeTime(payload, key.DecodeTime-key.DecodeTime%ticks)
	}
}
