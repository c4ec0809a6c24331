package standing

import (
	"context"
	"errors"
	"strings"
	"time"

	"reel/store"
)

const (
	lookInterval = time.Second
	// failurePause keeps a query that cannot work from filling the log.
	failurePause = 30 * time.Second
)

var errNotLeading = errors.New("another node sends the webhooks")

// task is a running webhook, as it was defined when it started.
type task struct{ id, url string }

// Run sends webhooks until ctx ends, for as long as leads says that this node is the one to.
func (w *Webhooks) Run(ctx context.Context, leads func() bool) {
	running := map[task]func(){}
	for ticks, tidy := time.Tick(lookInterval), false; ; {
		wanted := map[task]*definition{}
		// While the store is away, what runs goes on, and waits for it.
		leading := ctx.Err() == nil && leads()
		current := leading && w.table.Refresh(ctx) == nil
		if leading {
			for _, d := range w.table.Values() {
				wanted[task{d.ID, d.URL}] = d
			}
		}
		for t, stop := range running {
			if wanted[t] == nil {
				stop()
				delete(running, t)
				tidy = false
			}
		}
		for t, d := range wanted {
			if running[t] == nil {
				running[t] = w.start(ctx, d, leads)
			}
		}
		if current && !tidy {
			tidy = w.forgetDeleted(ctx) == nil
		}
		if ctx.Err() != nil && len(running) == 0 {
			return
		}
		select {
		case <-ctx.Done():
		case <-ticks:
		}
	}
}

// start keeps one webhook going, and returns what stops it and waits.
func (w *Webhooks) start(ctx context.Context, d *definition, leads func() bool) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		for ctx.Err() == nil {
			err, pause := w.notify(ctx, d, leads), lookInterval
			if ctx.Err() == nil && !errors.Is(err, errNotLeading) && !errors.Is(err, store.ErrConflict) && !errors.Is(err, store.ErrUnavailable) {
				w.place.Logger.Error("a standing query has failed, and will be tried again", "scope", d.Scope, "name", d.Name, "error", err)
				pause = failurePause
			}
			select {
			case <-ctx.Done():
			case <-time.After(pause):
			}
		}
	}()
	return func() {
		cancel()
		<-done
	}
}

// openProgress opens the table that has an entry ID/STREAM for each stream that a webhook has read.
func (w *Webhooks) openProgress(ctx context.Context) (store.Table, []store.Entry, error) {
	table, err := w.place.Store.OpenTable(ctx, store.Name{Scope: w.place.Scope, Stream: "webhook-progress"})
	if err != nil {
		return nil, nil, err
	}
	entries, err := table.Entries(ctx)
	return table, entries, err
}

func (w *Webhooks) forgetDeleted(ctx context.Context) error {
	if len(w.table.Unreadable()) > 0 { // they work again once the right key is back
		return nil
	}
	known := map[string]bool{}
	for _, d := range w.table.Values() {
		known[d.ID] = true
	}
	table, entries, err := w.openProgress(ctx)
	for _, entry := range entries {
		if id, _, _ := strings.Cut(string(entry.Key), "/"); !known[id] && err == nil {
			err = table.Delete(ctx, entry.Key, entry.Version)
		}
	}
	return err
}
