package pravega

import (
	"context"
	"errors"
	"fmt"

	"reel/store"
	"reel/store/pravega/internal/lease"
	"reel/store/pravega/internal/segment"
)

// writer implements store.Writer. What Pravega acknowledges is both visible and durable.
type writer struct {
	name  store.Name
	start int64
	queue *queue
	lease *lease.Lease // nil once closed
}

// OpenWriter implements store.Store. It takes about half a second to refuse a
// stream with a live owner, and about three to take one from a dead owner.
func (s *Store) OpenWriter(ctx context.Context, name store.Name) (store.Writer, error) {
	var target *segment.Segment
	var appender *segment.Appender
	err := s.withByteStream(ctx, name, func(found *segment.Segment) error {
		target, appender = found, found.NewAppender()
		return appender.Prepare(ctx)
	})
	if err != nil {
		return nil, err
	}
	held, err := s.leases.Acquire(ctx, target)
	if err != nil {
		return nil, store.StreamError(name, err)
	}
	// Only now has the tail stopped moving.
	w := &writer{name: name, lease: held}
	err = s.withStream(ctx, name, func() (err error) {
		w.start, err = openTail(ctx, target)
		return err
	})
	if err != nil {
		held.Release(ctx)
		return nil, err
	}
	w.queue = newQueue(s.cluster, func(ctx context.Context, batch []byte) error {
		return appender.AppendAt(ctx, w.Durable(), batch, held.Confirm)
	})
	return w, nil
}

// openTail returns the length of a segment that can still be written.
func openTail(ctx context.Context, target *segment.Segment) (int64, error) {
	info, err := target.Info(ctx)
	if err == nil && info.Sealed {
		err = store.ErrSealed
	}
	return info.Tail, err
}

func (w *writer) Append(ctx context.Context, parts ...[]byte) error {
	size := 0
	for _, part := range parts {
		size += len(part)
	}
	if size > store.MaxAppend {
		return store.StreamError(w.name, fmt.Errorf("an append of %d bytes is %w (at most %d)", size, store.ErrTooLarge, store.MaxAppend))
	}
	return store.StreamError(w.name, w.queue.add(ctx, size, parts...))
}

func (w *writer) Offset() int64 {
	accepted, _ := w.queue.counts()
	return w.start + accepted
}

func (w *writer) Durable() int64 {
	_, delivered := w.queue.counts()
	return w.start + delivered
}

func (w *writer) Flush(ctx context.Context) error {
	return store.StreamError(w.name, w.queue.flush(ctx))
}

func (w *writer) Sync(ctx context.Context) error { return w.Flush(ctx) }

func (w *writer) Rewind(context.Context, int64) error {
	return store.StreamError(w.name, fmt.Errorf("rewinding on Pravega: %w", errors.ErrUnsupported))
}

func (w *writer) Close(ctx context.Context) error {
	if w.lease == nil {
		return nil
	}
	err := w.queue.close(ctx)
	w.lease.Release(ctx)
	w.lease = nil
	return store.StreamError(w.name, err)
}
