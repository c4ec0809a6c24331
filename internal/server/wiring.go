package server

import (
	"fmt"
	"net/http"

	"github.com/gin-gonic/gin"

	"reel/internal/access"
	"reel/internal/api"
	"reel/internal/clips"
	"reel/internal/diskguard"
	"reel/internal/eventapi"
	"reel/internal/metrics"
	"reel/internal/playback"
	"reel/internal/respond"
	"reel/internal/watch"
	"reel/player"
	"reel/store"
)

// routes starts the services and mounts them. A panic is left to net/http, which logs it and cuts the connection.
func (s *Server) routes() (*gin.Engine, error) {
	gin.SetMode(gin.ReleaseMode)
	router := gin.New()
	if err := router.SetTrustedProxies(s.config.TrustedProxies); err != nil {
		return nil, fmt.Errorf("--trusted-proxy: %w", err)
	}
	router.HandleMethodNotAllowed = true
	router.NoRoute(respond.Handle(func(*gin.Context) error { return respond.Because(store.ErrNotFound, "there is no such route") }))

	router.GET("/ishealthy", func(c *gin.Context) { c.String(http.StatusOK, "OK") })
	player.Register(router)

	router.GET("/metrics", s.access.SignedIn(),
		respond.Handle(func(c *gin.Context) error { return access.CallerOf(c).Require(access.Everywhere, access.Viewer) }),
		gin.WrapH(metrics.Handler(metrics.Source{Fleet: s.fleet, Store: s.store, Disk: s.disk, StoreProblem: s.storeError})))
	events, webhooks := s.startEvents()
	(&api.Service{
		Access: s.access, Registry: s.registry, Fleet: s.fleet, Readers: s.readers, Trail: s.trail,
		Disk: s.disk, Overwrite: s.config.Disk.Overwrite, Problems: s.problems,
		Clips: &clips.Library{Readers: s.readers, Room: s.disk.Room}, Webhooks: webhooks,
	}).Register(router)

	// Behind Watching, a caller may be a link or the public: ask access.CallerOf what they may do.
	watching := router.Group("", s.access.Watching())
	(&watch.Service{Readers: s.readers, Guard: guard{}}).Register(watching)
	(&eventapi.Service{Library: events, Guard: guard{}}).Register(watching)
	delivery := &playback.Service{Readers: s.readers, Guard: guard{}, OnExport: auditExport}
	delivery.Register(watching)
	s.afterwards(delivery.Close)

	return router, nil
}

func (s *Server) diskOptions() diskguard.Options {
	options := s.config.Disk
	options.Logger, options.Spare = s.config.Logger, clips.Is
	return options
}
