package video

import (
	"context"
	"fmt"

	"reel/index"
	"reel/store"
	"reel/video/fmp4"
	"reel/video/mpegts"
)

// Format is what a key frame's payload turns out to be. Payloads are opaque to
// the store, so it may be neither of these.
type Format struct {
	// Init is set for fragmented MP4.
	Init *fmp4.Init
	// TransportStream is set for MPEG-TS.
	TransportStream bool
}

// FormatAt looks at the key frame that a record points to.
func (r *Reader) FormatAt(ctx context.Context, key index.Entry) (Format, error) {
	const usualInitSize = 4 << 10
	for _, size := range []int{usualInitSize, fmp4.MaxInitSize} {
		frame, err := r.FrameStart(ctx, key.Offset, size)
		if err != nil {
			return Format{}, err
		}
		payload := frame.Payload
		if stored, _ := fmp4.SplitInit(payload); stored != nil {
			init, err := fmp4.ParseInit(stored)
			if err != nil {
				return Format{}, store.StreamError(r.name, fmt.Errorf("%w at offset %d: %w", store.ErrCorrupt, key.Offset, err))
			}
			return Format{Init: init}, nil
		}
		if mpegts.Begins(payload) {
			return Format{TransportStream: true}, nil
		}
	}
	return Format{}, nil
}

// InitAt is FormatAt for a caller that can only use fragmented MP4.
func (r *Reader) InitAt(ctx context.Context, key index.Entry) (*fmp4.Init, error) {
	format, err := r.FormatAt(ctx, key)
	if err == nil && format.Init == nil {
		err = store.StreamError(r.name, fmt.Errorf("%w: its frames are not fragmented MP4", ErrUnsupported))
	}
	return format.Init, err
}
