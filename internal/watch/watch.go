// Package watch answers the routes that only the web player uses: what there is
// to watch, where its gaps are, a picture of any moment, and frames pushed over
// one WebSocket. docs/player.md describes them.
package watch

import (
	"cmp"

	"github.com/gin-gonic/gin"

	"reel/index"
	"reel/internal/catalog"
	"reel/internal/playback"
	"reel/internal/respond"
	"reel/store"
	"reel/video"
)

// Service answers the player's routes.
type Service struct {
	Readers *catalog.Readers
	Guard   playback.Guard
}

// Register adds the routes to a router that has already authenticated the caller.
func (s *Service) Register(router gin.IRouter) {
	router.GET("/api/v1/recordings", respond.Handle(s.recordings))
	router.GET("/api/v1/frames", respond.Handle(s.frames))
	router.GET("/api/v1/scopes/:scope/streams/:stream/timeline", s.viewing(timeline))
	router.GET("/api/v1/scopes/:scope/streams/:stream/preview.mp4", s.viewing(preview))
}

// viewing gives a handler the recording, and the times in it that the caller may see.
func (s *Service) viewing(handler func(c *gin.Context, view *video.View, allowed video.Interval) error) gin.HandlerFunc {
	return respond.Handle(func(c *gin.Context) error {
		ctx, name := c.Request.Context(), store.Name{Scope: c.Param("scope"), Stream: c.Param("stream")}
		allowed, err := s.allowed(c, name)
		if err != nil {
			return err
		}
		return s.Readers.Use(ctx, name, func(reader *video.Reader) error {
			view, err := reader.View(ctx)
			if err != nil {
				return err
			}
			return handler(c, view, allowed)
		})
	})
}

// allowed is the guard's pass, with MaxTime for an open end.
func (s *Service) allowed(c *gin.Context, name store.Name) (video.Interval, error) {
	pass, err := s.Guard.Watch(c, name)
	if pass.Within.End == 0 {
		pass.Within.End = index.MaxTime
	}
	return pass.Within, err
}

func timeParameter(c *gin.Context, name string, otherwise index.Time) (index.Time, error) {
	t, err := playback.QueryTime(c.Request.URL.Query(), name)
	return cmp.Or(t, otherwise), err
}
