package local

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"

	"reel/store"
)

// reader changes nothing on disk, so it works on a read-only volume.
type reader struct {
	*stream
	// shortfall is set if the chunks ended before the tail when the reader opened.
	// It bounds reading until a writer has recovered the stream.
	shortfall *extent
	closed    chan struct{}

	chunkMutex sync.RWMutex
	chunk      openChunk

	watchMutex sync.Mutex
	watch      *watch
}

type openChunk struct {
	file         *os.File
	start, epoch int64
}

// OpenReader implements store.Store.
func (s *Store) OpenReader(_ context.Context, name store.Name) (store.Reader, error) {
	r, err := s.openReader(name)
	if err != nil {
		return nil, store.StreamError(name, err)
	}
	return r, nil
}

func (s *Store) openReader(name store.Name) (*reader, error) {
	st, err := s.openStream(name, false)
	if err != nil {
		return nil, err
	}
	r := &reader{stream: st, closed: make(chan struct{})}
	e, err := st.extent()
	var end int64
	if err == nil {
		end, err = st.storedEnd(e.Head, e.Tail)
	}
	if err != nil {
		return nil, errors.Join(err, st.state.close())
	}
	if end < e.Tail {
		e.Tail = min(end, e.Durable)
		r.shortfall = &e
	}
	return r, nil
}

func (r *reader) readable() (extent, error) {
	e, err := r.extent()
	// A head past the shortfall means that truncation, not damage, took the chunks.
	if short := r.shortfall; short != nil && short.epoch == e.epoch && e.Head <= short.Tail {
		e.Tail, e.Durable = short.Tail, short.Tail
	}
	return e, store.StreamError(r.name, err)
}

func (r *reader) Info(context.Context) (store.Info, error) {
	e, err := r.readable()
	return e.Info, err
}

func (r *reader) ReadAt(ctx context.Context, p []byte, offset int64) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	e, err := r.await(ctx, offset)
	if err != nil {
		return 0, err
	}
	p = p[:min(int64(len(p)), e.Tail-offset, r.chunkSize-offset%r.chunkSize)]
	readErr := r.readChunk(p, offset, e.epoch)
	// Truncation may have removed the chunk, or punched zeros into it, meanwhile.
	if _, err := r.check(offset); err != nil {
		return 0, err
	}
	if errors.Is(readErr, io.EOF) || errors.Is(readErr, fs.ErrNotExist) {
		readErr = fmt.Errorf("%w: %s is missing or cut short", store.ErrCorrupt, r.chunkPath(offset))
	}
	if readErr != nil {
		return 0, store.StreamError(r.name, readErr)
	}
	return len(p), nil
}

func (r *reader) check(offset int64) (extent, error) {
	e, err := r.readable()
	if err == nil && offset < e.Head {
		err = &store.TruncatedError{Name: r.name, Offset: offset, Head: e.Head}
	}
	return e, err
}

// await returns once the byte at offset is visible.
func (r *reader) await(ctx context.Context, offset int64) (extent, error) {
	var changed <-chan struct{}
	for {
		e, err := r.check(offset)
		if err != nil || offset < e.Tail {
			return e, err
		}
		if e.Sealed {
			return e, io.EOF
		}
		// Subscribe, look once more, and only then sleep: no change can slip between.
		if changed != nil {
			select {
			case <-changed:
			case <-r.closed:
				return e, store.StreamError(r.name, fs.ErrClosed)
			case <-ctx.Done():
				return e, ctx.Err()
			}
		}
		if changed, err = r.nextChange(); err != nil {
			return e, store.StreamError(r.name, r.store.explainMissing(err))
		}
	}
}

func (r *reader) nextChange() (<-chan struct{}, error) {
	r.watchMutex.Lock()
	defer r.watchMutex.Unlock()
	if r.isClosed() {
		return nil, fs.ErrClosed
	}
	if r.watch == nil {
		var err error
		if r.watch, err = r.store.watcher.add(r.folder); err != nil {
			return nil, err
		}
	}
	return r.store.watcher.nextChange(r.watch), nil
}

func (r *reader) readChunk(p []byte, offset, epoch int64) error {
	start := r.chunkStart(offset)
	r.chunkMutex.RLock()
	if chunk := r.chunk; chunk.file != nil && chunk.start == start && chunk.epoch == epoch {
		defer r.chunkMutex.RUnlock()
		_, err := chunk.file.ReadAt(p, offset-start)
		return err
	}
	r.chunkMutex.RUnlock()

	file, err := os.Open(r.chunkPath(offset))
	if err != nil {
		return err
	}
	_, err = file.ReadAt(p, offset-start)
	r.keepChunk(openChunk{file, start, epoch})
	return err
}

func (r *reader) keepChunk(chunk openChunk) {
	r.chunkMutex.Lock()
	defer r.chunkMutex.Unlock()
	if chunk.file == nil || !r.isClosed() {
		chunk, r.chunk = r.chunk, chunk
	}
	if chunk.file != nil {
		chunk.file.Close()
	}
}

func (r *reader) isClosed() bool {
	select {
	case <-r.closed:
		return true
	default:
		return false
	}
}

func (r *reader) Close() error {
	r.watchMutex.Lock()
	defer r.watchMutex.Unlock()
	if r.isClosed() {
		return nil
	}
	close(r.closed)
	if r.watch != nil {
		r.store.watcher.remove(r.watch)
	}
	r.keepChunk(openChunk{})
	return r.state.close()
}
