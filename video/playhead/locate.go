package playhead

import (
	"context"
	"errors"
	"io"

	"reel/index"
	"reel/store"
	"reel/video"
)

var errNoKeyFrame = errors.New("it holds data but no key frame with a timestamp; start-mode=no-seek reads it all the same")

// locate finds the offset and the time at which to start, and waits if there is no such place yet.
func (p *Playhead) locate(ctx context.Context, start Start) (index.Record, error) {
	if start.Frame != nil {
		if record, found, err := p.keyFrameFor(ctx, *start.Frame, start.Time); err != nil || found {
			return record, err
		}
	}
	if start.Mode == StartNoSeek {
		info, err := p.reader.Info(ctx)
		return index.Record{Offset: info.Head}, err
	}
	var newSince, awaited int64
	for looks, final := 0, p.end != video.Follow; ; looks++ {
		view, err := p.reader.View(ctx)
		if err != nil {
			return index.Record{}, err
		}
		var key index.Entry
		switch {
		case start.Mode == StartEarliest || start.Mode == StartLatest && looks > 0:
			key, err = view.KeyFrom(ctx, newSince)
		case start.Mode == StartLatest:
			newSince = view.End()
			key, err = view.Seek(ctx, index.MaxTime)
		default:
			key, err = view.Seek(ctx, start.Time)
		}
		if !errors.Is(err, video.ErrNoVideo) {
			return key.Record, err
		}
		if looks == 0 && view.Data.Tail > view.Data.Head && (view.Empty() || start.Mode == StartEarliest) {
			p.warn(store.StreamError(p.reader.Name(), errNoKeyFrame))
		}
		if final {
			return index.Record{}, io.EOF
		}
		// A view reads the index before the data, so a sealed recording deserves one more look.
		if final = view.Data.Sealed; !final {
			awaited = max(awaited, view.End())
			if err := p.reader.AwaitRecord(ctx, awaited); err != nil {
				return index.Record{}, err
			}
			awaited++
		}
	}
}

// keyFrameFor finds nothing if the offset is past the data, which must then be another recording's.
// One that has grown past the offset shows by its times, so the start is never later than that for t.
func (p *Playhead) keyFrameFor(ctx context.Context, offset int64, t index.Time) (record index.Record, found bool, err error) {
	view, err := p.reader.View(ctx)
	if err != nil || offset > view.Data.Tail {
		return record, false, err
	}
	if view.Empty() || view.First.Offset > offset {
		// Reading here reports any loss to retention.
		return index.Record{Offset: offset, Time: view.First.Time}, true, nil
	}
	at, err := view.LastBefore(ctx, func(e index.Entry) bool { return e.Offset > offset })
	if err != nil {
		return record, false, err
	}
	key, found, err := index.Find(view.Before(ctx, at.Number+1), func(e index.Entry) bool { return e.Flags != 0 })
	if !found || !key.Flags.Has(index.RandomAccess) {
		key.Record = index.Record{Offset: offset, Time: at.Time}
	}
	if err == nil && t != 0 && t < key.Time {
		var byTime index.Entry
		if byTime, err = view.Seek(ctx, t); err == nil && byTime.Offset < key.Offset {
			key = byTime
		} else if errors.Is(err, video.ErrNoVideo) {
			err = nil
		}
	}
	return key.Record, true, err
}
