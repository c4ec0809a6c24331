package video

import (
	"time"

	"reel/index"
)

// Indexing says which frames get an index record. With L the time of the run's
// last record, a key frame gets one from L + Min on, and any frame after L + Max.
type Indexing struct {
	Min, Max time.Duration
	// Strict makes Max a bound: a record is forced before it passes, going by the
	// frames' durations. Min then counts from the last key frame that was indexed.
	Strict bool
}

var (
	// DefaultIndexing is that of pravegasink.
	DefaultIndexing = Indexing{Min: 500 * time.Millisecond, Max: 10 * time.Second}
	// CameraIndexing keeps every HLS segment within 4 s.
	CameraIndexing = Indexing{Min: 500 * time.Millisecond, Max: 4 * time.Second, Strict: true}
)

// span is the longest time between two records, allowing a second for the last frame.
func (x Indexing) span() time.Duration {
	const longest = time.Hour
	if x.Strict {
		return x.Max
	}
	return min(x.Max, longest) + time.Second
}

// runProgress is what a Writer knows of the run that it is writing.
type runProgress struct {
	written, indexed bool
	// reference is the last record's time or, before there is one, the first known time.
	reference index.Time
	lastKey   index.Time
	// latest is the greatest time so far, and end the greatest time plus duration.
	latest, end index.Time
}

func (x Indexing) due(run *runProgress, buffer *Buffer) bool {
	t := buffer.Time
	switch {
	case t == 0:
		return false
	case buffer.Key && !run.indexed:
		return true
	case !x.Strict && buffer.Key:
		return t >= run.reference.Add(x.Min)
	case !x.Strict:
		return run.reference != 0 && t > run.reference.Add(x.Max)
	case t <= run.latest || run.reference == 0:
		// A record must be later than every frame before it, which a B-frame is not.
		return false
	case buffer.Key && (buffer.Discontinuity || t >= run.lastKey.Add(x.Min)):
		return true
	}
	step := max(buffer.Duration, t.Sub(run.latest))
	return t.Add(step+step/2) > run.reference.Add(x.Max)
}

func (run *runProgress) advance(buffer *Buffer, indexed bool) {
	run.written = true
	if buffer.Time == 0 {
		return
	}
	if indexed || run.reference == 0 {
		run.reference = buffer.Time
	}
	if indexed && buffer.Key {
		run.lastKey = buffer.Time
	}
	run.indexed = run.indexed || indexed
	run.latest = max(run.latest, buffer.Time)
	run.end = max(run.end, buffer.Time.Add(max(buffer.Duration, 1)))
}
