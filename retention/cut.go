package retention

import (
	"context"
	"errors"

	"reel/index"
	"reel/store"
	"reel/video"
)

// batchBytes bounds one truncation, so that a sharp cut can be interrupted and
// never occupies the disk for long.
const batchBytes = 1 << 30

// Result describes a recording after a cut.
type Result struct {
	// Freed counts the bytes that were removed.
	Freed int64
	// Head and Tail bound the data that remains.
	Head, Tail int64
	// Oldest is the time of the first record, or zero if there is none.
	Oldest index.Time
}

// Apply enforces a policy once, with ages counted back from now.
func Apply(ctx context.Context, st store.Store, name store.Name, policy Policy, now index.Time) (Result, error) {
	return cut(ctx, st, name, func(view *video.View) (index.Entry, error) {
		return policy.firstKept(ctx, view, now)
	})
}

// CutBefore removes the video that is not needed to play from time t on.
func CutBefore(ctx context.Context, st store.Store, name store.Name, t index.Time) (Result, error) {
	return cut(ctx, st, name, func(view *video.View) (index.Entry, error) { return firstNeededAt(ctx, view, t) })
}

// chooser picks the first record to keep from a view that is not empty, or the zero Entry for no cut.
type chooser func(*video.View) (index.Entry, error)

func cut(ctx context.Context, st store.Store, name store.Name, choose chooser) (Result, error) {
	reader, err := video.OpenReader(ctx, st, name)
	if err != nil {
		return Result{}, err
	}
	defer reader.Close()
	var result Result
	for {
		done, err := cutBatch(ctx, reader, choose, &result)
		if store.IsTruncated(err) {
			continue // someone else is cutting too
		}
		if done && err == nil && result.Head > 0 {
			err = cutEvents(ctx, st, name, result.Oldest)
		}
		if done || err != nil {
			return result, err
		}
	}
}

func cutBatch(ctx context.Context, reader *video.Reader, choose chooser, result *Result) (done bool, err error) {
	if err := ctx.Err(); err != nil {
		return false, err
	}
	view, err := reader.View(ctx)
	if err != nil {
		return false, err
	}
	result.Head, result.Tail, result.Oldest = view.Data.Head, view.Data.Tail, view.First.Time
	if view.Empty() {
		return true, nil
	}
	goal, err := choose(view)
	if err != nil {
		return false, err
	}
	if goal.Time == 0 && view.First.Number > 0 {
		goal = view.First // finishes a cut that reached the index but not the data
	}
	if goal.Offset <= view.Data.Head {
		return true, nil
	}
	keep := goal
	if goal.Offset-view.Data.Head > batchBytes {
		if keep, err = firstFromOffset(ctx, view, view.Data.Head+batchBytes); err != nil {
			return false, err
		}
		if keep.Number > goal.Number || keep.Offset <= view.Data.Head {
			keep = goal
		}
	}
	if err := view.Truncate(ctx, keep); err != nil {
		return false, err
	}
	result.Freed += keep.Offset - view.Data.Head
	result.Head, result.Oldest = keep.Offset, keep.Time
	return keep == goal, nil
}

func (p Policy) firstKept(ctx context.Context, view *video.View, now index.Time) (keep index.Entry, err error) {
	if p.MaxAge > 0 {
		if keep, err = firstNeededAt(ctx, view, now.Add(-p.MaxAge)); err != nil {
			return keep, err
		}
	}
	if p.MaxBytes > 0 && view.Data.Tail-max(view.Data.Head, keep.Offset) > p.MaxBytes {
		bySize, err := firstFromOffset(ctx, view, view.Data.Tail-p.MaxBytes)
		if err != nil || bySize.Offset > keep.Offset {
			return bySize, err
		}
	}
	return keep, nil
}

// firstNeededAt finds the last place to cut that loses nothing from time t on.
func firstNeededAt(ctx context.Context, view *video.View, t index.Time) (index.Entry, error) {
	if t < view.First.Time {
		return index.Entry{}, nil
	}
	at, err := view.AtOrBefore(ctx, t)
	if err != nil {
		return at, err
	}
	// If t lies in a gap, all of the run before the gap has expired.
	key, err := view.Seek(ctx, t)
	if err == nil && key.Number <= at.Number+1 {
		return key, nil
	}
	if err != nil && !errors.Is(err, video.ErrNoVideo) {
		return key, err
	}
	return cutPointUpTo(ctx, view, at)
}

// firstFromOffset finds the first place to cut that lies at or after offset, or else the last there is.
func firstFromOffset(ctx context.Context, view *video.View, offset int64) (index.Entry, error) {
	at, err := view.FirstWhere(ctx, func(e index.Entry) bool { return e.Offset >= offset })
	if err != nil {
		return at, err
	}
	key, err := view.KeyFrom(ctx, at.Number)
	if errors.Is(err, video.ErrNoVideo) {
		return cutPointUpTo(ctx, view, at)
	}
	return key, err
}

// cutPointUpTo is the last key frame up to a record. If there is none, nothing
// there can be made undecodable, and the record itself will do.
func cutPointUpTo(ctx context.Context, view *video.View, at index.Entry) (index.Entry, error) {
	key, found, err := index.Find(view.Before(ctx, at.Number+1), view.StoredKey)
	if !found {
		key = at
	}
	return key, err
}
