package server

import (
	"net/url"

	"github.com/gin-gonic/gin"

	"reel/internal/access"
	"reel/internal/playback"
	"reel/store"
)

// guard is playback.Guard for routes behind access.Control.Watching.
type guard struct{}

func (guard) MayList(c *gin.Context, scope string) bool { return access.CallerOf(c).MayList(scope) }

func (guard) Watch(c *gin.Context, name store.Name) (pass playback.Pass, err error) {
	caller := access.CallerOf(c)
	if pass.Within, err = caller.Watch(name); caller.IsLink() {
		pass.Query = url.Values{access.LinkParameter: {c.Query(access.LinkParameter)}}.Encode()
	}
	return pass, err
}
