package playback

import (
	"net/http"
	"slices"

	"github.com/gin-gonic/gin"

	"reel/internal/respond"
	"reel/store"
	"reel/video"
)

func (s *Service) scopes(c *gin.Context) error {
	names, err := s.Readers.Store().Scopes(c.Request.Context())
	if err != nil {
		return err
	}
	scopes := []gin.H{}
	for _, name := range slices.DeleteFunc(names, func(scope string) bool { return !s.Guard.MayList(c, scope) }) {
		scopes = append(scopes, gin.H{"scopeName": name})
	}
	c.JSON(http.StatusOK, gin.H{"scopes": scopes})
	return nil
}

func (s *Service) streams(c *gin.Context) error {
	scope := c.Param("scope")
	if !s.Guard.MayList(c, scope) {
		return store.ScopeError(scope, respond.ErrForbidden)
	}
	names, err := video.List(c.Request.Context(), s.Readers.Store(), scope)
	if err != nil {
		return err
	}
	streams := []gin.H{}
	for _, name := range names {
		streams = append(streams, gin.H{"scopeName": scope, "streamName": name})
	}
	c.JSON(http.StatusOK, gin.H{"streams": streams})
	return nil
}
