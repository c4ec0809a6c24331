package local

import (
	"context"
	"fmt"
	"io"
	"math"
	"sync"

	"reel/store"
)

// eventWriter takes turns with the stream's other writers. With one segment,
// every routing key keeps its order.
type eventWriter struct {
	mutex  sync.Mutex
	writer *writer
}

// OpenEventWriter implements store.Store.
func (s *Store) OpenEventWriter(_ context.Context, name store.Name) (store.EventWriter, error) {
	w, err := s.openWriter(name, true)
	if err != nil {
		return nil, store.StreamError(name, err)
	}
	return &eventWriter{writer: w}, nil
}

func (e *eventWriter) Write(ctx context.Context, _ string, event []byte) error {
	w := e.writer
	header, err := store.EventHeader(len(event))
	if err != nil {
		return store.StreamError(w.name, err)
	}
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if err := w.failure(); err != nil {
		return err
	}
	return inTurn(w.state.file, func() error {
		if err := e.catchUp(); err != nil {
			return store.StreamError(w.name, err)
		}
		return w.Append(ctx, header[:], event)
	})
}

// catchUp moves past the other writers' events, and clears up after one that died or failed.
func (e *eventWriter) catchUp() error {
	w := e.writer
	var settled bool
	err := w.state.access(func(words *stateWords) {
		w.offset = words.tail.Load()
		settled = words.intent.Load() == w.offset && words.epoch.Load() == w.epoch
	})
	if err != nil {
		return err
	}
	if end, err := w.storedEnd(w.offset, w.offset+1); err != nil || settled && end == w.offset {
		return err
	}
	now, err := w.extent()
	if err != nil {
		return err
	}
	if err := w.closeChunk(); err != nil {
		return err
	}
	w.offset, w.epoch = now.Tail, now.epoch
	err = w.state.access(func(words *stateWords) {
		words.tail.Store(now.Tail)
		words.intent.Store(now.Tail)
	})
	if err != nil {
		return err
	}
	return w.removeFrom(now.Tail)
}

func (e *eventWriter) Sync(ctx context.Context) error { return e.writer.Sync(ctx) }

func (e *eventWriter) Close(ctx context.Context) error {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	return e.writer.Close(ctx)
}

type eventReader struct {
	*reader
	window      *store.Window
	offset, end int64
}

// OpenEventReader implements store.Store.
func (s *Store) OpenEventReader(ctx context.Context, name store.Name, options store.EventReadOptions) (store.EventReader, error) {
	r, err := s.openReader(name)
	if err != nil {
		return nil, store.StreamError(name, err)
	}
	info, err := r.Info(ctx)
	if err != nil {
		r.Close()
		return nil, err
	}
	e := &eventReader{reader: r, window: store.NewWindow(r), offset: info.Head, end: info.Tail}
	if options.From != nil {
		e.offset = options.From[0]
	}
	if options.Follow {
		e.end = math.MaxInt64
	}
	return e, nil
}

func (e *eventReader) Next(ctx context.Context) ([]byte, error) {
	if e.offset >= e.end {
		return nil, io.EOF
	}
	header, err := e.window.Bytes(ctx, e.offset, store.EventHeaderSize, e.end)
	if err != nil {
		return nil, err
	}
	size, err := store.ParseEventHeader([store.EventHeaderSize]byte(header))
	if err != nil {
		return nil, store.StreamError(e.name, fmt.Errorf("offset %d: %w", e.offset, err))
	}
	event, err := e.window.Bytes(ctx, e.offset+store.EventHeaderSize, size, e.end)
	if err != nil {
		return nil, err
	}
	e.offset += int64(store.EventHeaderSize + size)
	return append([]byte{}, event...), nil
}

func (e *eventReader) Position() store.Position { return store.Position{0: e.offset} }
