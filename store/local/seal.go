package local

import (
	"context"
	"errors"
	"time"

	"reel/store"
)

// Seal implements store.Catalog.
func (s *Store) Seal(ctx context.Context, name store.Name) error {
	return s.withStream(name, true, func(st *stream) error { return st.seal(ctx) })
}

func (s *stream) seal(ctx context.Context) error {
	for {
		var appending bool
		err := s.state.access(func(w *stateWords) {
			w.sealing.Store(1)
			appending = w.intent.Load() > w.tail.Load()
		})
		if err == nil && appending {
			appending, err = hasOwner(s.state.file)
		}
		if err = errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		if !appending {
			break
		}
		time.Sleep(time.Millisecond)
	}
	e, err := s.extent()
	if err != nil {
		return err
	}
	if err := s.store.flusher.flush(append(s.chunkPaths(e.Durable, e.Tail), s.folder)...); err != nil {
		return err
	}
	return s.change(func(w *stateWords) {
		raise(&w.durable, e.Tail)
		raise(&w.confirmed, e.Tail)
		w.sealed.Store(1)
	})
}
