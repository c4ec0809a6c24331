package local

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"sync/atomic"

	"reel/store"
)

// A writer that is this far ahead of its commits has the disk start early, so that a flush has little left to wait for.
const writeBackSize = 8 << 20

type writer struct {
	*stream

	// Used by the appending goroutine only.
	offset      int64
	epoch       int64
	writtenBack int64
	chunk       *os.File
	chunkEnd    int64
	remaining   [][]byte
	fitting     [][]byte

	// committing is read-locked through a commit, which cutting back must not overlap.
	committing   sync.RWMutex
	durable      atomic.Int64
	folderSynced atomic.Bool
	// appendFailure still lets earlier appends be committed; syncFailure does not,
	// as a second flush can succeed without the pages that the first one lost.
	appendFailure error
	syncFailure   atomic.Pointer[error]
}

// OpenWriter implements store.Store.
func (s *Store) OpenWriter(_ context.Context, name store.Name) (store.Writer, error) {
	w, err := s.openWriter(name, false)
	if err != nil {
		return nil, store.StreamError(name, err)
	}
	return w, nil
}

func (s *Store) openWriter(name store.Name, shared bool) (*writer, error) {
	st, err := s.openStream(name, true)
	if err != nil {
		return nil, err
	}
	w := &writer{stream: st}
	if err = takeOwnership(st.state.file, shared); err == nil {
		err = inTurn(st.state.file, w.recover)
	}
	if err != nil {
		return nil, errors.Join(err, w.release())
	}
	s.committer.add(w)
	return w, nil
}

func (w *writer) Offset() int64  { return w.offset }
func (w *writer) Durable() int64 { return w.durable.Load() }

func (w *writer) Append(_ context.Context, parts ...[]byte) error {
	var size int64
	for _, part := range parts {
		size += int64(len(part))
	}
	if size > store.MaxAppend {
		return store.StreamError(w.name, fmt.Errorf("an append of %d bytes is %w (at most %d)", size, store.ErrTooLarge, store.MaxAppend))
	}
	if err := w.failure(); err != nil {
		return err
	}
	w.appendFailure = store.StreamError(w.name, w.append(parts, w.offset+size))
	return w.appendFailure
}

func (w *writer) append(parts [][]byte, end int64) error {
	var refusal error
	err := w.state.access(func(words *stateWords) {
		// Intent first: Seal sets its flag first, so one of the two sees the other.
		words.intent.Store(end)
		if words.deleted.Load() != 0 {
			refusal = store.ErrNotFound
		} else if words.sealing.Load() != 0 {
			refusal = store.ErrSealed
		}
	})
	if err == nil {
		err = refusal
	}
	if err == nil {
		err = w.writeChunks(parts, w.offset, end)
	}
	if err != nil {
		return errors.Join(err, w.state.access(func(words *stateWords) { words.intent.Store(w.offset) }))
	}
	w.offset = end
	if w.chunk != nil && end-max(w.writtenBack, w.durable.Load()) >= writeBackSize {
		w.writtenBack = end
		go startWriteBack(w.chunk.Name())
	}
	return w.state.access(func(words *stateWords) { words.tail.Store(end) })
}

func (w *writer) writeChunks(parts [][]byte, offset, end int64) error {
	w.remaining = append(w.remaining[:0], parts...)
	defer clear(w.remaining)
	for remaining := w.remaining; offset < end; {
		if err := w.openChunk(offset); err != nil {
			return err
		}
		stop := min(end, w.chunkEnd)
		w.fitting = w.fitting[:0]
		for room := int(stop - offset); room > 0; {
			n := min(room, len(remaining[0]))
			w.fitting = append(w.fitting, remaining[0][:n])
			if remaining[0], room = remaining[0][n:], room-n; len(remaining[0]) == 0 {
				remaining = remaining[1:]
			}
		}
		err := w.store.disk.writeAt(w.chunk, w.fitting, offset%w.chunkSize)
		clear(w.fitting)
		if err != nil {
			return err
		}
		offset = stop
	}
	return nil
}

func (w *writer) openChunk(offset int64) (err error) {
	end := w.chunkStart(offset) + w.chunkSize
	if w.chunk != nil && w.chunkEnd == end {
		return nil
	}
	if err := w.closeChunk(); err != nil {
		return err
	}
	w.chunk, err = w.store.disk.openForWriting(w.chunkPath(offset))
	w.chunkEnd = end
	return err
}

func (w *writer) closeChunk() error {
	chunk := w.chunk
	if w.chunk = nil; chunk == nil {
		return nil
	}
	return chunk.Close()
}

// Flush has nothing to wait for: an append is visible when it returns.
func (w *writer) Flush(context.Context) error { return w.failure() }

func (w *writer) Sync(context.Context) error {
	w.store.committer.commit(w)
	return w.syncError()
}

// unsynced returns the length that a commit would make durable, and what it must flush.
func (w *writer) unsynced() (target int64, paths []string) {
	if w.syncError() != nil || w.fail(w.state.access(func(words *stateWords) { target = words.tail.Load() })) != nil {
		return 0, nil
	}
	durable := w.durable.Load()
	if target <= durable {
		return 0, nil
	}
	paths = w.chunkPaths(durable, target)
	if len(paths) > 1 || durable%w.chunkSize == 0 || !w.folderSynced.Load() {
		paths = append(paths, w.folder)
	}
	return target, paths
}

func (w *writer) confirm(target int64) error {
	w.folderSynced.Store(true)
	raise(&w.durable, target)
	return w.state.access(func(words *stateWords) { raise(&words.confirmed, target) })
}

// fail records a failed commit, if err is one, and returns it.
func (w *writer) fail(err error) error {
	if err != nil {
		named := store.StreamError(w.name, err)
		w.syncFailure.CompareAndSwap(nil, &named)
	}
	return err
}

func (w *writer) syncError() error {
	if err := w.syncFailure.Load(); err != nil {
		return *err
	}
	return nil
}

func (w *writer) failure() error {
	if w.appendFailure != nil {
		return w.appendFailure
	}
	return w.syncError()
}

func (w *writer) Close(ctx context.Context) error {
	if errors.Is(w.appendFailure, fs.ErrClosed) {
		return nil
	}
	w.appendFailure = store.StreamError(w.name, fs.ErrClosed)
	w.store.committer.remove(w)
	err := w.Sync(ctx)
	return errors.Join(err, store.StreamError(w.name, w.release()))
}

func (w *writer) release() error {
	w.committing.Lock()
	defer w.committing.Unlock()
	return errors.Join(w.closeChunk(), w.state.close())
}
