package server

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"reel/internal/api"
	"reel/internal/manifest"
	"reel/internal/resources"
	"reel/internal/trail"
	"reel/store"
)

const (
	// syncInterval is how soon another server's change, or the store's return, is noticed.
	syncInterval = time.Second
	// firstSyncTimeout is short, because no camera is buffered until it is over.
	firstSyncTimeout = 3 * time.Second
	syncTimeout      = 30 * time.Second
)

// isMistake tells a manifest that is wrong from a store that is away.
func isMistake(err error) bool {
	_, isProblem := errors.AsType[*manifest.Problem](err)
	return isProblem || errors.Is(err, store.ErrConflict)
}

// firstSync fails only for a mistake in the manifests. Without the store, it goes by them and the local copy.
func (s *Server) firstSync(ctx context.Context) error {
	err := s.sync(ctx, firstSyncTimeout)
	if isMistake(err) {
		return err
	}
	s.noteStore(err)
	if names := s.registry.Unreadable(); len(names) > 0 {
		s.config.Logger.Error(wrongKey(names))
	}
	return s.registry.Assume(s.pending)
}

func (s *Server) keepInSync(ctx context.Context) {
	for ticks := time.Tick(syncInterval); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		if err := s.sync(ctx, syncTimeout); isMistake(err) {
			s.config.Logger.Error("the manifests given at the start do not fit the stored ones, and are dropped", "error", err)
		} else if ctx.Err() == nil {
			s.noteStore(err)
		}
	}
}

func (s *Server) sync(ctx context.Context, timeout time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if err := s.access.Refresh(ctx); err != nil {
		return err
	}
	if err := s.registry.Refresh(ctx); err != nil {
		return err
	}
	if s.confirm.Do(s.fleet.Confirm); s.pending == nil {
		return nil
	}
	results, err := s.registry.Apply(ctx, s.pending, resources.Options{})
	if err != nil && !isMistake(err) {
		return err
	}
	s.pending = nil
	for _, result := range results {
		for _, warning := range result.Warnings {
			s.config.Logger.Warn(warning)
		}
	}
	s.trail.Record(ctx, api.Entries(results, trail.Entry{Actor: "reel serve -f"})...)
	return errors.Join(err, s.registry.Assume(nil))
}

func (s *Server) noteStore(err error) {
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("%w: it did not answer in time", store.ErrUnavailable)
	}
	err = withWayOut(err, s.place)
	switch former := s.storeError(); {
	case former == nil && err != nil:
		s.config.Logger.Error("waiting for the store; cameras buffer meanwhile", "error", err)
	case former != nil && err == nil:
		s.config.Logger.Info("the store is back")
	}
	s.storeProblem.Store(&err)
}

func (s *Server) storeError() error {
	if problem := s.storeProblem.Load(); problem != nil {
		return *problem
	}
	return nil
}

func wrongKey(names []string) string {
	return fmt.Sprintf("%d resources (%s) were stored under another key, and do not run: restore the key file, or apply or delete them",
		len(names), strings.Join(names[:min(3, len(names))], ", "))
}

func (s *Server) problems() (problems []string) {
	for _, err := range []error{s.storeError(), s.disk.Room()} {
		if err != nil {
			problems = append(problems, err.Error())
		}
	}
	if names := s.registry.Unreadable(); len(names) > 0 {
		problems = append(problems, wrongKey(names))
	}
	return append(problems, s.node.Problems()...)
}
