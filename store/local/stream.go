package local

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"reel/store"
)

// stream is an open stream folder: what readers, writers and truncation share.
// Chunks have one size, so finding an offset never lists the folder.
type stream struct {
	store     *Store
	name      store.Name
	folder    string
	state     *state
	chunkSize int64
}

// extent is a stream's Info, with the epoch in which it holds.
type extent struct {
	store.Info
	epoch int64
}

func (s *Store) streamFolder(name store.Name) string {
	return filepath.Join(s.root, name.Scope, name.Stream)
}

func (s *Store) openStream(name store.Name, writable bool) (*stream, error) {
	if err := name.Validate(); err != nil {
		return nil, err
	}
	if writable {
		if err := s.identify(false); err != nil {
			return nil, err
		}
	}
	st := &stream{store: s, name: name, folder: s.streamFolder(name)}
	var err error
	if st.state, err = openState(filepath.Join(st.folder, stateFile), writable); err != nil {
		return nil, s.explainMissing(err)
	}
	if err := st.state.access(func(w *stateWords) { st.chunkSize = w.chunkSize.Load() }); err != nil {
		return nil, errors.Join(err, st.state.close())
	}
	return st, nil
}

// withStream runs use on a stream that is open only for that long.
func (s *Store) withStream(name store.Name, writable bool, use func(*stream) error) error {
	st, err := s.openStream(name, writable)
	if err == nil {
		err = errors.Join(use(st), st.state.close())
	}
	return store.StreamError(name, err)
}

func (s *stream) chunkStart(offset int64) int64 { return offset - offset%s.chunkSize }

func (s *stream) chunkPath(offset int64) string {
	return filepath.Join(s.folder, fmt.Sprintf("%020d", s.chunkStart(offset)))
}

// storedEnd returns how far the chunks reach between floor and limit.
func (s *stream) storedEnd(floor, limit int64) (int64, error) {
	for end := limit; end > floor; end = s.chunkStart(end - 1) {
		info, err := os.Stat(s.chunkPath(end - 1))
		if err == nil {
			return max(floor, min(end, s.chunkStart(end-1)+info.Size())), nil
		}
		if !errors.Is(err, fs.ErrNotExist) {
			return 0, err
		}
	}
	return floor, nil
}

func (s *stream) extent() (extent, error) {
	var (
		e                 extent
		intent            int64
		deleted, powerCut bool
	)
	err := s.state.access(func(w *stateWords) {
		deleted, powerCut = w.deleted.Load() != 0, w.boot.Load() != s.store.boot
		e.Sealed, e.epoch, e.Head = w.sealed.Load() != 0, w.epoch.Load(), w.head.Load()
		e.Durable, intent, e.Tail = w.confirmed.Load(), w.intent.Load(), w.tail.Load()
		if powerCut {
			e.Durable = w.durable.Load()
			e.Tail, intent = e.Durable, e.Durable
		}
	})
	if deleted {
		return e, store.ErrNotFound
	}
	if err == nil && intent > e.Tail {
		e.Tail, err = s.tailDuringAppend(e.Tail, intent)
	}
	e.Tail, e.Durable = max(e.Tail, e.Head), max(e.Durable, e.Head)
	return e, err
}

func (s *stream) tailDuringAppend(tail, intent int64) (int64, error) {
	end, err := s.storedEnd(tail, intent)
	if err != nil {
		return 0, err
	}
	err = s.state.access(func(w *stateWords) {
		if w.intent.Load() == intent && end == intent {
			tail = intent
		} else {
			tail = w.tail.Load()
		}
	})
	return tail, err
}

// Owned implements store.Store.
func (s *Store) Owned(_ context.Context, name store.Name) (owned bool, err error) {
	err = s.withStream(name, false, func(st *stream) error {
		owned, err = hasOwner(st.state.file)
		return err
	})
	return owned, err
}

// change alters the state durably, and wakes readers to look at it.
func (s *stream) change(alter func(*stateWords)) error {
	if err := s.state.access(alter); err != nil {
		return err
	}
	return errors.Join(s.store.flusher.flush(s.state.path), s.state.touch())
}

func (s *stream) chunkPaths(from, to int64) []string {
	var paths []string
	for offset := from; offset < to; offset = s.chunkStart(offset) + s.chunkSize {
		paths = append(paths, s.chunkPath(offset))
	}
	return paths
}
