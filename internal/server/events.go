package server

import (
	"context"
	"time"

	"reel/deepstream/search"
	"reel/internal/standing"
)

// searchPatience is how long a query waits for an index that is being built.
const searchPatience = 5 * time.Second

// startEvents keeps this node's indexes up to date, and sends the webhooks of standing queries while it leads.
func (s *Server) startEvents() (*search.Library, *standing.Webhooks) {
	library := &search.Library{Store: s.store, Folder: search.FolderIn(s.config.StateDir, s.config.StoreURI), Patience: searchPatience}
	webhooks := standing.Open(s.place, library)
	s.background(func(ctx context.Context) { library.Keep(ctx, s.config.SystemScope, s.config.Logger) })
	s.background(func(ctx context.Context) { webhooks.Run(ctx, s.leads) })
	return library, webhooks
}
