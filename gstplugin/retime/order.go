package retime

import (
	"math"
	"slices"
	"time"

	"reel/index"
)

const (
	// catchUpStep spaces the buffers whose own times would run backwards.
	catchUpStep = 15 * time.Millisecond
	// reorderDepth is the most pictures that H.264 and H.265 hold back.
	reorderDepth = 16
)

// order keeps time from running backwards, and tells that from a B-frame, which
// is meant to be shown before a picture that came earlier.
type order struct {
	count      int
	recent     [reorderDepth]index.Time
	latest     index.Time
	catchingUp bool
	reorders   bool
	in, out    Timing
	latestDTS  index.Time
}

func (o *order) place(in Timing, t index.Time) Timing {
	switch {
	case o.count > 0 && in.PTS == o.in.PTS:
		t = index.Time(o.out.PTS)
	case o.count == 0 || t > o.latest:
		o.catchingUp = false
		o.remember(t)
	case o.isBFrame(in, t):
		o.reorders = true
		o.remember(t)
	default:
		t, o.catchingUp = min(o.latest.Add(catchUpStep), index.Time(None-1)), true
		o.remember(t)
	}
	o.in, o.out = in, Timing{PTS: uint64(t), DTS: None, Delta: in.Delta}
	if in.DTS != None {
		lead := index.Time(in.PTS).Sub(index.Time(in.DTS))
		o.latestDTS = max(o.latestDTS, min(t.Add(-lead), index.Time(None-1)))
		o.out.DTS = uint64(o.latestDTS)
	}
	return o.out
}

func (o *order) remember(t index.Time) {
	o.recent[o.count%reorderDepth], o.latest = t, max(o.latest, t)
	o.count++
}

func (o *order) isBFrame(in Timing, t index.Time) bool {
	if !in.Delta || o.catchingUp {
		return false
	}
	sorted := o.recent
	known := sorted[:min(o.count, reorderDepth)]
	slices.Sort(known)
	at, taken := slices.BinarySearch(known, t)
	if taken {
		return false
	}
	if in.DTS != None && o.in.DTS != None {
		// A stream that starts with an open group has B-frames from before its first picture.
		return in.DTS >= o.in.DTS && (at > 0 || in.DTS > o.in.DTS && in.DTS <= in.PTS)
	}
	if at == 0 {
		return false
	}
	if o.reorders || o.count < reorderDepth {
		return true
	}
	// A B-frame fills a hole, whereas a clock that steps back lands between adjacent pictures.
	step := time.Duration(math.MaxInt64)
	for i := 1; i < len(known); i++ {
		step = min(step, known[i].Sub(known[i-1]))
	}
	return known[at].Sub(known[at-1])-step > step/2
}
