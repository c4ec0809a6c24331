package hls

import (
	"context"
	"iter"
	"time"

	"reel/index"
	"reel/video"
)

// segment is the frames between two adjacent records, or the blue that stands for an outage.
type segment struct {
	start    index.Time
	duration time.Duration
	// begin and end are data offsets. Blue has none.
	begin, end int64
	blue       bool
	// discontinuous is set if the segment does not follow on from the one before.
	discontinuous bool
	// run is the entry that holds for the segment, or for blue the one that ends the outage.
	run video.Run
	// sequence and discontinuities number the segment from the recording's very start,
	// so they stay the same however the window moves.
	sequence, discontinuities int64
	// parts are listed only near the live edge.
	parts []part
}

// segments lists the window, and last the empty start of the segment that would
// follow. Blue is left out unless asked for.
func (w *window) segments(ctx context.Context, withBlue bool) ([]segment, error) {
	nextRun, stop := iter.Pull2(w.view.Runs(ctx, w.first.Number))
	defer stop()
	run, err, _ := nextRun()
	if err != nil {
		return nil, err
	}
	upcoming, err, more := nextRun()
	if err != nil {
		return nil, err
	}
	list := segmentList{withBlue: withBlue}
	earlier := w.first
	for later, err := range w.view.From(ctx, w.first.Number+1) {
		if err != nil {
			return nil, err
		}
		next := run
		for more && upcoming.Record <= later.Number {
			next = upcoming
			if upcoming, err, more = nextRun(); err != nil {
				return nil, err
			}
		}
		broke := next.Record > earlier.Number && next.Break()
		if !broke {
			list.addVideo(earlier, later, later.Time, run)
		} else if next.PreviousEnd > earlier.Time {
			list.addVideo(earlier, later, next.PreviousEnd, run)
		}
		if earlier, run = later, next; later.Time >= w.end {
			break
		}
		if broke {
			list.addBreak(next)
		}
	}
	list.addVideo(earlier, earlier, earlier.Time, run)
	return list.segments, nil
}

type segmentList struct {
	segments []segment
	withBlue bool
	broken   bool
}

func (l *segmentList) addVideo(earlier, later index.Entry, end index.Time, run video.Run) {
	s := segment{
		start: earlier.Time, duration: end.Sub(earlier.Time), begin: earlier.Offset, end: later.Offset, run: run,
		discontinuous: l.broken, sequence: earlier.Number - int64(run.EmptyBreaks), discontinuities: int64(run.Breaks),
	}
	if l.withBlue {
		s.sequence, s.discontinuities = s.sequence+int64(run.Outages), s.discontinuities+int64(run.Outages)
	}
	l.segments, l.broken = append(l.segments, s), false
}

func (l *segmentList) addBreak(run video.Run) {
	l.broken = true
	// A playlist starts with video, which is also what numbers it.
	if l.withBlue && run.Outage() && len(l.segments) > 0 {
		l.segments = append(l.segments, segment{start: run.PreviousEnd, duration: BlueDuration, blue: true, discontinuous: true, run: run})
	}
}
