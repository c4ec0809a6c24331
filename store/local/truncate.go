package local

import (
	"context"
	"fmt"
	"os"

	"reel/store"
)

// Truncate implements store.Store. It needs no free space.
func (s *Store) Truncate(_ context.Context, name store.Name, head int64) error {
	return s.withStream(name, true, func(st *stream) error {
		e, err := st.extent()
		if err != nil {
			return err
		}
		if head > e.Tail {
			return fmt.Errorf("offset %d is %w (%d)", head, store.ErrOutOfRange, e.Tail)
		}
		if err := st.change(func(w *stateWords) { raise(&w.head, head) }); err != nil {
			return err
		}
		return st.freeBelow(max(head, e.Head))
	})
}

// freeBelow removes the oldest chunk first, so that a search down from the head
// also finds whatever an interrupted call left.
func (s *stream) freeBelow(head int64) error {
	oldest := s.chunkStart(head)
	for ; oldest > 0; oldest -= s.chunkSize {
		if _, err := os.Stat(s.chunkPath(oldest - 1)); err != nil {
			break
		}
	}
	for _, path := range s.chunkPaths(oldest, s.chunkStart(head)) {
		if err := ignoreMissing(s.store.disk.remove(path)); err != nil {
			return err
		}
	}
	const blockSize = 4096
	if dead := head % s.chunkSize / blockSize * blockSize; dead > 0 {
		return ignoreMissing(s.store.disk.punch(s.chunkPath(head), dead))
	}
	return nil
}
