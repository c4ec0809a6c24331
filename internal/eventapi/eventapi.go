// Package eventapi answers queries over detection events. Whoever may watch a
// recording may learn what was seen in it. docs/events.md describes the routes.
package eventapi

import (
	"cmp"
	"context"
	"fmt"
	"net/http"

	"github.com/gin-gonic/gin"

	"reel/deepstream/search"
	"reel/index"
	"reel/internal/access"
	"reel/internal/playback"
	"reel/internal/respond"
	"reel/store"
)

// Service answers the routes.
type Service struct {
	Library *search.Library
	Guard   playback.Guard
}

// Register adds the routes to a router that has already authenticated the caller.
func (s *Service) Register(router gin.IRouter) {
	events := router.Group("/api/v1/scopes/:scope/events", func(c *gin.Context) { c.Header("Cache-Control", "no-store") })
	events.GET("", answering(s, s.Library.Search))
	events.GET("/counts", answering(s, s.Library.Count))
	events.GET("/detections", answering(s, s.Library.Detections))
	events.GET("/live", respond.Handle(s.live))
}

func answering[T search.Answer](s *Service, ask func(context.Context, string, search.Query) (T, error)) gin.HandlerFunc {
	return respond.Handle(func(c *gin.Context) error {
		query, err := s.admit(c)
		if err != nil {
			return err
		}
		answer, err := ask(c.Request.Context(), c.Param("scope"), query)
		if err != nil {
			return err
		}
		if !s.Guard.MayList(c, c.Param("scope")) { // they may quote the events of other cameras
			answer.Covers().Problems = nil
		}
		c.JSON(http.StatusOK, answer)
		return nil
	})
}

// admit reads the query, and narrows it to the times that the caller may watch.
func (s *Service) admit(c *gin.Context) (search.Query, error) {
	scope, values := c.Param("scope"), c.Request.URL.Query()
	values.Del(access.LinkParameter)
	query, err := search.ParseQuery(values)
	if err = cmp.Or(store.ValidateScope(scope), err); err != nil {
		return query, err
	}
	cameras := query.Cameras
	if len(cameras) == 0 {
		cameras = []string{""} // no link is for that, so it takes the right to all of the scope
	}
	for _, camera := range cameras {
		pass, err := s.Guard.Watch(c, store.Name{Scope: scope, Stream: camera})
		if err != nil {
			return query, err
		}
		if query.Begin < pass.Within.Begin {
			query.Narrow(pass.Within.Begin)
		}
		if pass.Within.End != 0 {
			query.End = min(cmp.Or(query.End, index.MaxTime), pass.Within.End)
		}
	}
	if len(query.Streams) > 0 && !s.Guard.MayList(c, scope) { // the answer would tell which streams there are, and how long
		return query, fmt.Errorf("%w: a link cannot choose the stream", respond.ErrForbidden)
	}
	if query.End != 0 && query.Begin >= query.End {
		return query, fmt.Errorf("%w: the link is for other times", respond.ErrForbidden)
	}
	return query, nil
}
