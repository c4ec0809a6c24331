// Package server is the appliance: it puts the other packages together, starts them and stops them.
package server

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"reel/internal/access"
	"reel/internal/api"
	"reel/internal/catalog"
	"reel/internal/cluster"
	"reel/internal/diskguard"
	"reel/internal/fleet"
	"reel/internal/manifest"
	"reel/internal/resources"
	"reel/internal/trail"
	"reel/internal/vault"
	"reel/recorder"
	"reel/store"
)

const defaultBufferBytes = 1 << 30

// Server is a running appliance.
type Server struct {
	config   Config
	place    vault.Place
	store    store.Store
	readers  *catalog.Readers
	disk     *diskguard.Guard
	trail    *trail.Trail
	access   *access.Control
	registry *resources.Registry
	node     *cluster.Node
	fleet    *fleet.Fleet

	url     string
	rtspURL string
	handler http.Handler
	// storeProblem points to why the store did not answer when last asked.
	storeProblem atomic.Pointer[error]
	// pending are the manifests of the start, until the store has taken them.
	pending []*manifest.Resource
	confirm sync.Once

	// closers run last to first.
	closers []func() error
}

// Start returns once the server answers. A store that is away is waited for after that.
func Start(ctx context.Context, config Config) (*Server, error) {
	config.SystemScope = cmp.Or(config.SystemScope, DefaultSystemScope)
	s := &Server{config: config, pending: config.Manifests}
	if err := s.start(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Server) start(ctx context.Context) error {
	config := &s.config
	// What a typing mistake can make fail comes first, so that it changes nothing.
	senders, err := s.webhookSenders()
	if err != nil {
		return err
	}
	name, err := nodeName(config)
	if err != nil {
		return err
	}
	web, err := s.listen()
	if err != nil {
		return err
	}
	rtsp, err := s.listenRTSP(web.TLSConfig)
	if err != nil {
		return err
	}
	token, err := adminToken(config)
	if err != nil {
		return err
	}
	if s.place, err = openPlace(ctx, config); err != nil {
		return err
	}
	s.store = s.place.Store
	s.onClose(s.store.Close)
	s.readers = catalog.NewReaders(s.store)
	s.afterwards(s.readers.Close)
	s.trail = &trail.Trail{Store: s.store, Scope: config.SystemScope, Logger: config.Logger}
	s.access = access.Open(access.Config{Place: s.place, AdminToken: token, PublicRead: config.PublicRead, Trail: s.trail})
	s.disk = diskguard.Start(s.store, s.diskOptions())
	s.afterwards(s.disk.Close)
	s.node = cluster.New(cluster.Config{Place: s.place, Name: name, MaxCameras: int(config.MaxCameras)})
	s.fleet = fleet.New(fleet.Config{
		Node: s.node, Store: s.store, Budget: recorder.NewBudget(cmp.Or(config.BufferBytes, defaultBufferBytes)), Room: s.disk.Room,
		PipelineEnv: pipelineEnv(config), Logger: config.Logger,
	})
	s.registry = resources.Open(s.place, s.fleet.SetResources)
	if s.handler, err = s.routes(); err != nil {
		return err
	}
	if err := s.firstSync(ctx); err != nil {
		return err
	}
	// The node leaves only after the fleet has stopped.
	s.background(func(ctx context.Context) { s.node.Run(ctx, s.fleet) })
	s.onClose(s.fleet.Close)
	s.background(s.fleet.Report)
	s.background(s.keepInSync)
	s.startWebhooks(senders)
	s.serve(web)
	if err := s.serveRTSP(rtsp); err != nil {
		return err
	}
	s.afterwards(s.node.HandOver) // first of all, so that the server answers meanwhile
	return nil
}

// leads is true on one node of the appliance, for work that must not be done twice.
func (s *Server) leads() bool { return s.node.Leads() }

// onClose adds a step to Close, which takes it before those added earlier.
func (s *Server) onClose(closer func() error) { s.closers = append(s.closers, closer) }

// afterwards is onClose for a step that cannot fail.
func (s *Server) afterwards(closer func()) {
	s.onClose(func() error {
		closer()
		return nil
	})
}

// background runs work until Close ends its context, and waits for it.
func (s *Server) background(work func(context.Context)) {
	ctx, stop := context.WithCancel(context.Background())
	var done sync.WaitGroup
	done.Go(func() { work(ctx) })
	s.afterwards(func() {
		stop()
		done.Wait()
	})
}

// URL is where the server listens.
func (s *Server) URL() string { return s.url }

// SignInURL signs a browser in as the admin, until it expires.
func (s *Server) SignInURL(lifetime time.Duration) string {
	return s.url + api.SignInPath(s.access.Owner().Ticket(lifetime))
}

// Close hands its work to the other nodes, stops everything, and stores all video that was buffered.
func (s *Server) Close() (err error) {
	for _, closer := range slices.Backward(s.closers) {
		err = errors.Join(err, closer())
	}
	s.closers = nil
	return err
}
