package hls

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"reel/index"
	"reel/store"
	"reel/video"
)

const (
	// DefaultWindow is how far back a playlist without a begin time starts, at most.
	DefaultWindow = 24 * time.Hour
	// MaxWindow is the longest stretch that one playlist may cover.
	MaxWindow = 48 * time.Hour

	// Other tools promise nothing. Their usual limit is 10 s between records, plus a frame.
	foreignSpan = 11 * time.Second
	// liveTargets is the least that RFC 8216 lets a live playlist hold, in target durations.
	liveTargets = 3
	// maxLiveRecords bounds the search for a key frame to start a live playlist at.
	maxLiveRecords = 2000
)

// Request selects a playlist.
type Request struct {
	// Begin and End are zero if not given.
	Begin, End index.Time
	// Query is appended to every URI. It must already be escaped.
	Query string

	// live asks for a short sliding window at the tail.
	live bool
}

// window is the records that a playlist covers: from first, a key frame, to the first at or after end.
type window struct {
	view  *video.View
	first index.Entry
	end   index.Time
	// span is the longest segment that the latest writer promised, or zero.
	span      time.Duration
	recording bool
	// closed says that the playlist will never grow.
	closed bool
}

func (r Request) validate() error {
	if r.Begin != 0 && r.End != 0 && r.Begin >= r.End {
		return fmt.Errorf("%w range: begin (%s) is not before end (%s)", store.ErrInvalid, r.Begin, r.End)
	}
	if r.Begin != 0 && r.End != 0 && r.End.Sub(r.Begin) > MaxWindow {
		return errWindowTooLong
	}
	return nil
}

var errWindowTooLong = fmt.Errorf("%w range: a playlist may cover at most %.0f hours; give a nearer begin or end", store.ErrInvalid, MaxWindow.Hours())

// findWindow waits for the first segment of a recording that has just begun.
func findWindow(ctx context.Context, reader *video.Reader, request Request) (*window, error) {
	w, err := lookAtWindow(ctx, reader, request)
	if err != nil || w.first != w.view.Last || !w.recording {
		return w, err
	}
	waitCtx, cancel := context.WithTimeout(ctx, w.target()+time.Second)
	defer cancel()
	if err := reader.AwaitRecord(waitCtx, w.view.End()); err != nil && waitCtx.Err() == nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	return lookAtWindow(ctx, reader, request)
}

func lookAtWindow(ctx context.Context, reader *video.Reader, request Request) (*window, error) {
	w := &window{end: index.MaxTime}
	if request.End != 0 {
		w.end = request.End
	}
	// Ownership first: a writer that has gone since then has closed its run.
	var err error
	if w.recording, err = reader.Recording(ctx); err != nil {
		return nil, err
	}
	if w.view, err = reader.View(ctx); err != nil {
		return nil, err
	}
	if err := w.settleTail(ctx); err != nil {
		return nil, err
	}
	if request.live {
		w.first, err = w.liveStart(ctx)
	} else {
		w.first, err = w.historyStart(ctx, request.Begin)
	}
	return w, err
}

// settleTail lists the frames after the last record if that cannot change a
// segment later: nobody will add to them, or the playlist ends among them.
func (w *window) settleTail(ctx context.Context) error {
	v := w.view
	run, _, err := index.Find(v.Runs(ctx, v.Last.Number), nil)
	if err != nil {
		return err
	}
	w.span = run.Span
	// Other tools take no ownership, so only time can show that they have gone.
	abandoned := !w.recording && (w.span != 0 || index.Now().Sub(v.Last.Time) > 2*foreignSpan)
	final := v.Data.Sealed || abandoned
	if v.Last.Time < w.end && (final || w.end != index.MaxTime) {
		extended := *v
		if err := extended.IncludeTail(ctx); err != nil {
			return err
		}
		if final || extended.Last.Time >= w.end {
			v, w.view = &extended, &extended
		}
	}
	betweenRuns := final || v.BetweenRuns()
	w.closed = v.Data.Sealed || v.Last.Time >= w.end || betweenRuns && w.end.Add(time.Second) < index.Now()
	return nil
}

func (w *window) target() time.Duration {
	if w.span == 0 {
		return foreignSpan
	}
	return w.span
}

func (w *window) historyStart(ctx context.Context, begin index.Time) (index.Entry, error) {
	v := w.view
	end := min(w.end, v.Last.Time)
	if begin == 0 {
		begin = end.Add(-DefaultWindow)
	} else if end.Sub(max(begin, v.First.Time)) > MaxWindow {
		return index.Entry{}, errWindowTooLong
	}
	first, err := v.Seek(ctx, begin)
	if err == nil && (first.Time >= w.end || begin.Sub(v.Last.Time) > w.target()) {
		err = v.NoVideo()
	}
	return first, err
}

// liveStart is the latest key frame with enough video after it. Gaps do not count towards that.
func (w *window) liveStart(ctx context.Context) (index.Entry, error) {
	v := w.view
	var covered time.Duration
	later, oldest := v.Last, v.Last
	for entry, err := range v.Before(ctx, v.End()) {
		if err != nil {
			return entry, err
		}
		if oldest = entry; !later.Flags.Has(index.Discontinuity) {
			covered += min(later.Time.Sub(entry.Time), w.target())
		} else if later.Offset > entry.Offset {
			covered += time.Second // a run without a closing record, of unknown length
		}
		enough := covered >= liveTargets*w.target() && entry.Flags.Has(index.RandomAccess)
		if later = entry; enough || v.Last.Number-entry.Number > maxLiveRecords {
			break
		}
	}
	return v.KeyFrom(ctx, oldest.Number)
}
