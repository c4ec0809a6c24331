package watch

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/gin-gonic/gin"

	"reel/index"
	"reel/video"
)

// preview is the key frame for a time, as an MP4 file of one picture. The browser decodes it.
func preview(c *gin.Context, view *video.View, allowed video.Interval) error {
	ctx := c.Request.Context()
	at, err := timeParameter(c, "at", index.MaxTime)
	if err != nil {
		return err
	}
	key, err := storedKeyNear(ctx, view, min(max(at, allowed.Begin), allowed.End-1))
	if err != nil {
		return err
	}
	if err := checkKey(ctx, view, key, allowed); err != nil {
		return err
	}
	if _, err := view.Reader().InitAt(ctx, key); err != nil {
		return err
	}
	frame, err := view.Reader().FrameAt(ctx, key.Offset)
	if err != nil {
		return err
	}
	var file []byte
	remux := remuxer{keysOnly: true, emit: func(_ notice, media []byte) error {
		file = append(file, media...)
		return nil
	}}
	if err := errors.Join(remux.add(frame), remux.flush()); err != nil {
		return err
	}
	c.Header("Reel-Time", key.Time.String())
	c.Data(http.StatusOK, "video/mp4", file)
	return nil
}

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
	// A record is appended just before its frame, which may never come.
	stored := func(e index.Entry) bool { return e.Flags.Has(index.RandomAccess) && e.Offset < view.Data.Tail }
	key, err := view.Seek(ctx, t)
	if err == nil && stored(key) || err != nil && !errors.Is(err, video.ErrNoVideo) {
		return key, err
	}
	key, found, err := index.Find(view.Before(ctx, view.End()), stored)
	if err == nil && !found {
		err = view.NoVideo()
	}
	return key, err
}
