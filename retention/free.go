package retention

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"reel/index"
	"reel/store"
	"reel/video"
)

// Free removes about that many bytes of the oldest video, whichever of the
// recordings holds it, and returns how many it removed. That is fewer only if
// each recording is down to its newest key frame, or cannot be cut; one that
// fails is named in the error and does not stop the others.
func Free(ctx context.Context, st store.Store, names []store.Name, bytes int64) (freed int64, err error) {
	var failures []error
	names = slices.Clone(names)
	for freed < bytes && ctx.Err() == nil {
		batch := freeBatch{store: st, failed: map[store.Name]error{}}
		removed := batch.run(ctx, names, min(bytes-freed, batchBytes))
		freed += removed
		for name, err := range batch.failed {
			if store.IsTruncated(err) {
				continue // its own policy cut it meanwhile, so look again
			}
			names = slices.DeleteFunc(names, func(other store.Name) bool { return other == name })
			if !errors.Is(err, store.ErrNotFound) {
				failures = append(failures, err)
			}
		}
		if removed == 0 && len(batch.failed) == 0 {
			break
		}
	}
	return freed, errors.Join(append(failures, ctx.Err())...)
}

// freeBatch plans over all recordings first, so that each is truncated only once.
type freeBatch struct {
	store  store.Store
	failed map[store.Name]error
}

// candidate is a recording, and how much of it the plan takes so far.
type candidate struct {
	view *video.View
	keep index.Entry
}

func (b *freeBatch) run(ctx context.Context, names []store.Name, bytes int64) (freed int64) {
	var candidates []*candidate
	for _, name := range names {
		reader, err := video.OpenReader(ctx, b.store, name)
		if err != nil {
			b.failed[name] = err
			continue
		}
		defer reader.Close()
		if view, err := reader.View(ctx); err != nil {
			b.failed[name] = err
		} else if !view.Empty() {
			keep := view.First
			keep.Offset = view.Data.Head
			candidates = append(candidates, &candidate{view, keep})
		}
	}
	b.plan(ctx, slices.Clone(candidates), bytes)
	for _, c := range candidates {
		if c.keep.Offset == c.view.Data.Head {
			continue
		}
		if err := c.view.Truncate(ctx, c.keep); err != nil {
			b.failed[c.view.Reader().Name()] = err
		} else {
			freed += c.keep.Offset - c.view.Data.Head
			// Damaged events must not spare their video on a full disk. A policy's cut reports them.
			_ = cutEvents(ctx, b.store, c.view.Reader().Name(), c.keep.Time)
		}
	}
	return freed
}

// plan gives up one group of pictures at a time, always the oldest.
func (b *freeBatch) plan(ctx context.Context, open []*candidate, bytes int64) {
	for bytes > 0 && len(open) > 0 {
		oldest := slices.MinFunc(open, func(x, y *candidate) int { return cmp.Compare(x.keep.Time, y.keep.Time) })
		next, err := oldest.view.KeyFrom(ctx, oldest.keep.Number+1)
		if err == nil {
			bytes -= next.Offset - oldest.keep.Offset
			oldest.keep = next
			continue
		}
		if !errors.Is(err, video.ErrNoVideo) {
			b.failed[oldest.view.Reader().Name()] = err
		}
		open = slices.DeleteFunc(open, func(c *candidate) bool { return c == oldest })
	}
}
