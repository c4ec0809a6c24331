package watch

import (
	"errors"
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
