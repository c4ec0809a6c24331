package watch

import (
	"context"
	"errors"
	"fmt"

	"reel/index"
	"reel/video"
)

// checkKey makes sure that playing may start at a key frame.
func checkKey(ctx context.Context, view *video.View, key index.Entry, allowed video.Interval) error {
	outside := key.Time >= allowed.End
	if key.Time < allowed.Begin {
		first, err := view.SeekStored(ctx, allowed.Begin)
		if err != nil && !errors.Is(err, video.ErrNoVideo) {
			return err
		}
		outside = err != nil || key.Offset < first.Offset
	}
	if outside {
		return fmt.Errorf("%w in the link's range", video.ErrNoVideo)
	}
	return nil
}

// storedKeyNear is where decoding starts for a time, or the last key frame if the recording ends before it.
func storedKeyNear(ctx context.Context, view *video.View, t index.Time) (index.Entry, error) {
	key, err := view.Seek(ctx, t)
	if err == nil && view.StoredKey(key) || err != nil && !errors.Is(err, video.ErrNoVideo) {
		return key, err
	}
	key, found, err := index.Find(view.Before(ctx, view.End()), view.StoredKey)
	if err == nil && !found {
		err = view.NoVideo()
	}
	return key, err
}
