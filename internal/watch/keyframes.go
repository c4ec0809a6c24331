package watch

import (
	"context"

	"reel/index"
	"reel/video"
)

// source is a video.Cursor that follows the tail, or keyFrames.
type source interface {
	Next(ctx context.Context) (video.Frame, error)
	Offset() int64
	SkipTo(offset int64)
	Close()
}

// keyFrames reads only the indexed key frames, for speeds at which a browser could not decode the rest.
type keyFrames struct {
	view *video.View
	// next is the number of the record to look at, and offset the end of the last frame read.
	next, offset int64
	// broken is set when a break has been passed since that frame.
	broken index.Flags
}

func (k *keyFrames) Next(ctx context.Context) (video.Frame, error) {
	reader := k.view.Reader()
	for {
		for entry, err := range k.view.From(ctx, k.next) {
			if err != nil {
				return video.Frame{}, err
			}
			if k.broken |= entry.Flags & index.Discontinuity; !entry.Flags.Has(index.RandomAccess) || entry.Offset < k.offset {
				continue
			}
			frame, err := reader.FrameAt(ctx, entry.Offset)
			if err == nil {
				frame.Flags |= k.broken
				k.next, k.offset, k.broken = entry.Number+1, frame.End, 0
			}
			return frame, err
		}
		if err := reader.AwaitRecord(ctx, k.view.End()); err != nil {
			return video.Frame{}, err
		}
		view, err := reader.View(ctx)
		if err != nil {
			return video.Frame{}, err
		}
		k.view = view
	}
}

func (k *keyFrames) Offset() int64 { return k.offset }

func (k *keyFrames) SkipTo(offset int64) { k.offset = offset }

func (k *keyFrames) Close() {}
