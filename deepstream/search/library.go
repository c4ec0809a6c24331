// Package search answers queries over detection events. Each event stream has
// an index in a local file, which is only a cache: every query first brings it
// up to the stream's head and tail, and one that is lost or damaged is built anew.
package search

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime/debug"
	"sync"
	"time"

	"go.etcd.io/bbolt"

	"reel/store"
)

const (
	// Keep rests between rounds, and longer the more streams there are.
	keepPause, keepPausePerStream = 10 * time.Second, 20 * time.Millisecond
	// Even a few new events are saved after this long.
	saveInterval = time.Minute
)

// Library is the event streams of a store. It is safe for concurrent use, and
// several processes may share its folder. It holds nothing open between calls.
type Library struct {
	Store store.Store
	// Folder is for the indexes.
	Folder string
	// Patience is how long a query waits for indexes that are far behind, before it
	// answers from what they have and says so. Zero waits as long as it takes.
	Patience time.Duration

	// turns has a channel for each stream, which lets waiting callers in in order.
	turns  sync.Map
	topics sync.Map
}

// FolderIn is the Folder for a store's indexes, within a folder of state.
func FolderIn(stateFolder, storeURI string) string {
	return filepath.Join(stateFolder, "event-index", fmt.Sprintf("%016x", hash(storeURI)))
}

func (l *Library) path(name store.Name) string {
	return filepath.Join(l.Folder, name.Scope, name.Stream)
}

var errDamagedIndex = errors.New("its index is damaged")

// withIndex brings a stream's index up to date, or as far as it gets by the deadline, and lends it to use.
func (l *Library) withIndex(ctx context.Context, name store.Name, deadline time.Time, use func(*update) error) error {
	turn, _ := l.turns.LoadOrStore(name, make(chan struct{}, 1))
	for used, failures := false, 0; !used; {
		select {
		case turn.(chan struct{}) <- struct{}{}:
		case <-ctx.Done():
			return ctx.Err()
		}
		rows, late := batchRows, !deadline.IsZero() && time.Now().After(deadline)
		if late {
			rows = 2 * smallBatch
		}
		err := l.step(ctx, name, rows, func(u *update) error {
			// A step that has only dropped pages is saved first: bbolt's cursors stumble over what it leaves.
			if used = u.caughtUp || late && u.events > 0; used {
				return use(u)
			}
			return nil
		})
		damaged := errors.Is(err, errDamagedIndex)
		if damaged {
			err = errors.Join(err, os.Remove(l.path(name)))
		}
		<-turn.(chan struct{})
		if err != nil {
			if failures++; used || !store.IsTruncated(err) && !damaged || failures > 3 {
				return err
			}
		}
	}
	return ctx.Err()
}

// step is one transaction.
func (l *Library) step(ctx context.Context, name store.Name, rows int, then func(*update) error) (err error) {
	// bbolt maps the file and trusts it.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = store.StreamError(name, fmt.Errorf("%w, and is being built anew: %v", errDamagedIndex, cause))
		}
	}()
	if err := os.MkdirAll(filepath.Dir(l.path(name)), 0o700); err != nil {
		return err
	}
	db, err := bbolt.Open(l.path(name), 0o600, &bbolt.Options{FreelistType: bbolt.FreelistMapType, NoStatistics: true})
	if _, isFileError := errors.AsType[*os.PathError](err); err != nil && !isFileError {
		return store.StreamError(name, fmt.Errorf("%w: %w", errDamagedIndex, err))
	}
	if err != nil {
		return err
	}
	defer db.Close()
	tx, err := db.Begin(true)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it fails only after a commit
	u := &update{pages: pages{tx}, store: l.Store, name: name}
	if err := u.step(ctx, rows); err != nil {
		return err
	}
	if err := then(u); err != nil {
		return err
	}
	if u.worthSaving || u.events > 0 && time.Since(u.Saved) > saveInterval {
		return u.save()
	}
	return nil
}

// Keep indexes new events until ctx ends, so that queries find little left to do,
// and removes the indexes of streams that are gone. It leaves one scope alone.
func (l *Library) Keep(ctx context.Context, except string, logger *slog.Logger) {
	var reported string
	for pause := time.Second; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		streams, err := l.indexAll(ctx, except)
		if err != nil && ctx.Err() == nil && !errors.Is(err, store.ErrUnavailable) && err.Error() != reported {
			reported = err.Error()
			logger.Warn("some events cannot be indexed", "error", err)
		}
		pause = keepPause + time.Duration(streams)*keepPausePerStream
	}
}

func (l *Library) indexAll(ctx context.Context, except string) (streams int, problem error) {
	scopes, err := l.Store.Scopes(ctx)
	if err != nil {
		return 0, err
	}
	wanted := map[string]bool{}
	for _, scope := range scopes {
		if scope == except {
			continue
		}
		sources, err := l.sources(ctx, scope, &Query{})
		if errors.Is(err, store.ErrUnavailable) {
			return len(wanted), err
		}
		problem = errors.Join(problem, err) // a shared Pravega may have scopes that are closed to us
		for _, source := range sources {
			wanted[l.path(source.stream)] = true
			problem = errors.Join(problem, l.withIndex(ctx, source.stream, time.Time{}, func(*update) error { return nil }))
		}
	}
	paths, _ := filepath.Glob(filepath.Join(l.Folder, "*", "*")) // a folder that cannot be read has nothing to remove
	for _, path := range paths {
		if wanted[path] {
			continue
		}
		if _, err := l.Store.Tags(ctx, store.Name{Scope: filepath.Base(filepath.Dir(path)), Stream: filepath.Base(path)}); errors.Is(err, store.ErrNotFound) {
			problem = errors.Join(problem, os.Remove(path))
		}
	}
	return len(wanted), problem
}
