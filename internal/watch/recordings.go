package watch

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/gin-gonic/gin"
	"golang.org/x/sync/errgroup"

	"reel/index"
	"reel/internal/catalog"
	"reel/store"
	"reel/video"
	"reel/video/fmp4"
)

const (
	maxNames = 64
	// A recording's known end trails its newest frame by up to the time between two index records.
	liveWhileOwned = 10 * time.Second
	// Other tools take no ownership. Their end is that of the newest frame.
	liveUnowned = 2 * time.Second
)

// Recording is a summary with what a player must know before it asks for video.
type Recording struct {
	catalog.Summary
	// Live says that video is arriving.
	Live bool `json:"live"`
	// Video and Audio describe the latest key frame, if that is fragmented MP4.
	Video *Track `json:"video,omitempty"`
	Audio *Track `json:"audio,omitempty"`
}

// Track is a track's codec, by its usual name and as RFC 6381 writes it.
type Track struct {
	Codec       string `json:"codec"`
	CodecString string `json:"codecString"`
	Width       int    `json:"width,omitempty"`
	Height      int    `json:"height,omitempty"`
}

// recordings describes those that are named and exist, or else all that the caller may list.
func (s *Service) recordings(c *gin.Context) error {
	names, err := s.selectNames(c)
	if err != nil {
		return err
	}
	found := make([]*Recording, len(names))
	group, ctx := errgroup.WithContext(c.Request.Context())
	group.SetLimit(16)
	var refusal error
	for i, name := range names {
		allowed, err := s.allowed(c, name)
		if err != nil {
			refusal = err
			continue
		}
		group.Go(func() (err error) {
			found[i], err = s.describe(ctx, name, allowed)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	recordings := []*Recording{}
	for _, recording := range found {
		if recording != nil {
			recordings = append(recordings, recording)
		}
	}
	if len(recordings) == 0 && refusal != nil {
		return refusal
	}
	c.JSON(http.StatusOK, gin.H{"now": index.Now(), "recordings": recordings})
	return nil
}

func (s *Service) selectNames(c *gin.Context) (names []store.Name, err error) {
	asked := c.QueryArray("name")
	if len(asked) > maxNames {
		return nil, fmt.Errorf("%w request: give at most %d names", store.ErrInvalid, maxNames)
	}
	for _, text := range asked {
		name, err := store.ParseName(text)
		if err != nil {
			return nil, err
		}
		names = append(names, name)
	}
	if len(names) > 0 {
		return names, nil
	}
	scopes, err := s.Readers.Store().Scopes(c.Request.Context())
	scopes = slices.DeleteFunc(scopes, func(scope string) bool { return !s.Guard.MayList(c, scope) })
	if err != nil || len(scopes) == 0 {
		return nil, err
	}
	return video.ListAll(c.Request.Context(), s.Readers.Store(), scopes...)
}

// describe gives nil for a recording that does not exist. One that is damaged has its error inside.
func (s *Service) describe(ctx context.Context, name store.Name, allowed video.Interval) (*Recording, error) {
	r := &Recording{Summary: catalog.Summary{Scope: name.Scope, Stream: name.Stream}}
	err := s.Readers.Use(ctx, name, func(reader *video.Reader) (err error) {
		if r.Summary, err = catalog.Summarize(ctx, reader); err != nil || r.End == 0 {
			return err
		}
		age := index.Now().Sub(r.End)
		r.Live = allowed.End == index.MaxTime && !r.Sealed && (age < liveUnowned || r.Recording && age < liveWhileOwned)
		r.Begin = max(r.Begin, allowed.Begin)
		r.End = max(r.Begin, min(r.End, allowed.End))
		return r.readTracks(ctx, reader)
	})
	switch {
	case errors.Is(err, store.ErrNotFound):
		return nil, nil
	case errors.Is(err, store.ErrUnavailable):
		return nil, err
	case err != nil && !errors.Is(err, video.ErrNoVideo):
		r.Error = err.Error()
	}
	return r, ctx.Err()
}

func (r *Recording) readTracks(ctx context.Context, reader *video.Reader) error {
	view, err := reader.View(ctx)
	if err != nil {
		return err
	}
	key, err := storedKeyNear(ctx, view, r.End)
	if err != nil {
		return err
	}
	format, err := reader.FormatAt(ctx, key)
	if err != nil || format.Init == nil {
		return err
	}
	r.Video, r.Audio = describeTrack(format.Init.Main()), describeTrack(soundTrack(format.Init))
	return nil
}

func describeTrack(track *fmp4.Track) *Track {
	if track == nil {
		return nil
	}
	return &Track{Codec: string(track.Codec), CodecString: track.CodecString, Width: track.Width, Height: track.Height}
}
