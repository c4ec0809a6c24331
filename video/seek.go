package video

import (
	"context"
	"slices"

	"reel/index"
)

// search takes the goal's time as a hint, or zero.
func (v *View) search(ctx context.Context, reached func(index.Entry) bool, near index.Time) (int64, error) {
	if v.Empty() {
		return 0, v.NoVideo()
	}
	if len(v.pending) > 0 && !reached(v.pending[0]) {
		if i := slices.IndexFunc(v.pending, reached); i >= 0 {
			return v.pending[i].Number, nil
		}
		return v.End(), nil
	}
	slope := index.Slope[index.Entry]{First: v.First, Last: v.Last}
	if near != 0 {
		slope.Past = func(e index.Entry) float64 { return float64(e.Time) - float64(near) }
	}
	return v.records.SearchToward(ctx, reached, slope)
}

// FirstWhere bisects for the first record that has reached some goal, or else returns the last.
func (v *View) FirstWhere(ctx context.Context, reached func(index.Entry) bool) (index.Entry, error) {
	return v.firstWhere(ctx, reached, 0)
}

func (v *View) firstWhere(ctx context.Context, reached func(index.Entry) bool, near index.Time) (index.Entry, error) {
	number, err := v.search(ctx, reached, near)
	if err != nil {
		return index.Entry{}, err
	}
	entry, found, err := index.Find(v.From(ctx, number), nil)
	if !found {
		entry = v.Last
	}
	return entry, err
}

// LastBefore bisects for the last record that has not reached some goal, or else returns the first.
func (v *View) LastBefore(ctx context.Context, reached func(index.Entry) bool) (index.Entry, error) {
	return v.lastBefore(ctx, reached, 0)
}

func (v *View) lastBefore(ctx context.Context, reached func(index.Entry) bool, near index.Time) (index.Entry, error) {
	number, err := v.search(ctx, reached, near)
	if err != nil {
		return index.Entry{}, err
	}
	entry, found, err := index.Find(v.Before(ctx, number), nil)
	if !found {
		entry = v.First
	}
	return entry, err
}

// AtOrAfter is the first record at or after t, clamped to the last.
func (v *View) AtOrAfter(ctx context.Context, t index.Time) (index.Entry, error) {
	return v.firstWhere(ctx, func(e index.Entry) bool { return e.Time >= t }, t)
}

// AtOrBefore is the last record at or before t, clamped to the first.
func (v *View) AtOrBefore(ctx context.Context, t index.Time) (index.Entry, error) {
	return v.lastBefore(ctx, func(e index.Entry) bool { return e.Time > t }, t)
}

// Seek finds where decoding must start to show time t: the key frame at or before
// it, or the next one if t lies in a gap or before the first. It fails with
// ErrNoVideo if the recording ended before t.
func (v *View) Seek(ctx context.Context, t index.Time) (index.Entry, error) {
	at, err := v.AtOrBefore(ctx, t)
	if err != nil {
		return at, err
	}
	if ended, err := v.endsBy(ctx, at, t); err != nil {
		return at, err
	} else if !ended {
		key, found, err := index.Find(v.Before(ctx, at.Number+1), func(e index.Entry) bool { return e.Flags != 0 })
		if err != nil || found && key.Flags.Has(index.RandomAccess) {
			return key, err
		}
	}
	return v.KeyFrom(ctx, at.Number+1)
}

// endsBy reports whether the frames that follow a record are over by time t.
func (v *View) endsBy(ctx context.Context, at index.Entry, t index.Time) (bool, error) {
	next, found, err := index.Find(v.From(ctx, at.Number+1), nil)
	if err != nil || !found {
		return v.closes(at), err
	}
	if !isBreak(at, next) {
		return false, nil
	}
	end, err := v.contentEnd(ctx, at, next)
	return end == at.Time || end <= t, err
}

// KeyFrom returns the first record from number on at which decoding can start, or ErrNoVideo.
func (v *View) KeyFrom(ctx context.Context, number int64) (index.Entry, error) {
	var key index.Entry
	for entry, err := range v.From(ctx, number) {
		if err != nil {
			return entry, err
		}
		// A writer that died between a record and its frame left a record with no frame.
		if key.Time != 0 && entry.Offset > key.Offset {
			break
		}
		if key = (index.Entry{}); entry.Flags.Has(index.RandomAccess) {
			key = entry
		}
	}
	if key.Time == 0 {
		return key, v.NoVideo()
	}
	return key, nil
}

// SeekStored is Seek for a time that the frames must have reached. Seek takes an
// unclosed last GOP to last for ever, so it finds that for any later time.
func (v *View) SeekStored(ctx context.Context, t index.Time) (index.Entry, error) {
	extended := *v
	if t > v.Last.Time {
		if err := extended.IncludeTail(ctx); err != nil {
			return index.Entry{}, err
		}
	}
	return extended.Seek(ctx, t)
}

// StoredKey reports whether a record points to a key frame that the view holds. A
// record is appended just before its frame, which may never come.
func (v *View) StoredKey(e index.Entry) bool {
	return e.Flags.Has(index.RandomAccess) && e.Offset < v.Data.Tail
}
