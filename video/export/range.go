package export

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"reel/index"
	"reel/store"
	"reel/video"
	"reel/video/fmp4"
)

// Range is the frames to export, by data offsets.
type Range struct {
	Begin, End int64
}

// FindRange starts at the key frame that shows begin, and ends after the last
// frame before end. A zero time means no bound. It adds the unindexed tail to the view.
func FindRange(ctx context.Context, view *video.View, begin, end index.Time) (Range, error) {
	if end == 0 {
		end = index.MaxTime
	}
	if begin >= end {
		return Range{}, fmt.Errorf("%w range: begin (%s) is not before end (%s)", store.ErrInvalid, begin, end)
	}
	if view.Last.Time < end {
		if err := view.IncludeTail(ctx); err != nil {
			return Range{}, err
		}
	}
	first, err := view.Seek(ctx, begin)
	if err != nil {
		return Range{}, err
	}
	if first.Time >= end {
		return Range{}, view.NoVideo()
	}
	last, err := view.LastBefore(ctx, func(e index.Entry) bool { return e.Time >= end })
	if err != nil {
		return Range{}, err
	}
	// B-frames from before end may still follow the next record's frame, unless that is a key frame.
	bound, found, err := index.Find(view.From(ctx, last.Number+1), func(e index.Entry) bool {
		return e.Flags != 0 || e.Number > last.Number+1
	})
	if err != nil {
		return Range{}, err
	}
	if !found {
		bound = view.Last
	}
	result := Range{first.Offset, last.Offset}
	frames := view.Reader().Frames(last.Offset, bound.Offset)
	defer frames.Close()
	for {
		frame, err := frames.Next(ctx)
		if errors.Is(err, io.EOF) || errors.Is(err, store.ErrCorrupt) {
			if result.Begin >= result.End {
				return Range{}, view.NoVideo()
			}
			return result, nil
		}
		if err != nil {
			return Range{}, err
		}
		if frame.Time < end {
			result.End = frame.End
		}
	}
}

// MaxLength is the most time that FindBoundedRange covers: the longest calendar day.
const MaxLength = 25 * time.Hour

// FindBoundedRange is FindRange for a server, which one request must not occupy for days.
func FindBoundedRange(ctx context.Context, view *video.View, within video.Interval) (Range, error) {
	begin, end := max(within.Begin, view.First.Time), min(cmp.Or(within.End, index.MaxTime), view.Last.Time)
	if end.Sub(begin) > MaxLength {
		return Range{}, fmt.Errorf("%w range: it may cover at most %.0f hours; give a nearer begin or end", store.ErrInvalid, MaxLength.Hours())
	}
	return FindRange(ctx, view, within.Begin, within.End)
}

// AfterDamage is the offset of the first key frame that the index knows after damage at an offset, or else limit.
func AfterDamage(ctx context.Context, reader *video.Reader, offset, limit int64) (int64, error) {
	view, err := reader.View(ctx)
	if err != nil {
		return 0, err
	}
	after, err := view.FirstWhere(ctx, func(e index.Entry) bool { return e.Offset > offset })
	if err == nil {
		after, err = view.KeyFrom(ctx, after.Number)
	}
	switch {
	case err == nil && after.Offset > offset:
		return min(after.Offset, limit), nil
	case err == nil || errors.Is(err, video.ErrNoVideo):
		return limit, nil
	}
	return 0, err
}

// SameTracks cuts a range short before the first break after which the codec or
// the tracks differ. It reads one init segment for each break.
func SameTracks(ctx context.Context, view *video.View, within Range) (Range, error) {
	first, err := view.LastBefore(ctx, func(e index.Entry) bool { return e.Offset > within.Begin })
	if err != nil {
		return within, err
	}
	var like *fmp4.Init
	for run, err := range view.Runs(ctx, first.Number) {
		if err != nil {
			return within, err
		}
		if like != nil && !run.Break() {
			continue
		}
		key, err := view.KeyFrom(ctx, max(run.Record, first.Number))
		if err != nil || key.Offset >= within.End {
			break // reading the range reports what matters
		}
		switch init, err := view.Reader().InitAt(ctx, key); {
		case err != nil:
		case like == nil:
			like = init
		case !OneFileHolds(like, init):
			return Range{within.Begin, key.Offset}, nil
		}
	}
	return within, nil
}
