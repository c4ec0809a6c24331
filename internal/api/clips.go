package api

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/gin-gonic/gin"

	"reel/index"
	"reel/internal/clips"
	"reel/store"
	"reel/video"
)

// ClipRequest asks for a copy of a stream's range under a name.
type ClipRequest struct {
	Name   string     `json:"name"`
	Stream string     `json:"stream"`
	Begin  index.Time `json:"begin"`
	End    index.Time `json:"end"`
}

func (r request) listClips() error {
	found, err := r.Clips.List(r.Request.Context(), r.Param("scope"))
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	return r.reply(gin.H{"clips": append([]clips.Clip{}, found...)})
}

func (r request) createClip() error {
	var body ClipRequest
	if err := readJSON(r.Context, &body); err != nil {
		return err
	}
	source := store.Name{Scope: r.Param("scope"), Stream: body.Stream}
	clip, err := r.Clips.Create(r.Request.Context(), body.Name, source, video.Interval{Begin: body.Begin, End: body.End})
	if err != nil {
		return err
	}
	r.caller.Audit(r.Request.Context(), "kept", source.Scope, "clip "+clip.Name,
		fmt.Sprintf("of stream %s from %s to %s", clip.Stream, boundText(clip.Begin), boundText(clip.End)))
	r.JSON(http.StatusCreated, clip)
	return nil
}

func (r request) deleteClip() error {
	if err := r.Clips.Delete(r.Request.Context(), r.Param("scope"), r.Param("name")); err != nil {
		return err
	}
	return r.done("deleted", r.Param("scope"), "clip "+r.Param("name"))
}
