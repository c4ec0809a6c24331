package pravega

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"slices"

	"reel/store"
	"reel/store/pravega/internal/segment"
)

// eventReader implements store.EventReader, with a goroutine for each segment in
// its position. A segment joins the position once all its ancestors have left.
type eventReader struct {
	store    *Store
	name     store.Name
	follow   bool
	ctx      context.Context
	cancel   context.CancelFunc
	arrivals chan arrival

	position store.Position
	// idle lists the segments to start, or to start again after a failure.
	idle    []int64
	running int
}

// arrival is an event, or the error that ends a segment's goroutine.
type arrival struct {
	segment, next int64
	event         []byte
	err           error
}

// errCaughtUp ends a segment that is still open, for a reader that does not follow.
var errCaughtUp = errors.New("caught up")

// OpenEventReader implements store.Store.
func (s *Store) OpenEventReader(ctx context.Context, name store.Name, options store.EventReadOptions) (store.EventReader, error) {
	r := &eventReader{store: s, name: name, follow: options.Follow, arrivals: make(chan arrival), position: store.Position{}}
	r.ctx, r.cancel = context.WithCancel(s.cluster.Context())
	maps.Copy(r.position, options.From)
	err := s.withStream(ctx, name, func() (err error) {
		r.idle, err = s.controller.HeadSegments(ctx, name)
		return err
	})
	if options.From != nil {
		r.idle = slices.Collect(maps.Keys(options.From))
	}
	if err == nil {
		err = s.withStream(ctx, name, func() error { return r.startIdle(ctx) })
	}
	if err != nil {
		r.cancel()
		return nil, err
	}
	return r, nil
}

func (r *eventReader) Next(ctx context.Context) ([]byte, error) {
	for {
		if r.ctx.Err() != nil {
			return nil, store.StreamError(r.name, os.ErrClosed)
		}
		if len(r.idle) > 0 {
			if err := r.retry(ctx, func() error { return r.startIdle(ctx) }); err != nil {
				return nil, err
			}
		}
		if r.running == 0 {
			return nil, io.EOF
		}
		select {
		case got := <-r.arrivals:
			if got.err == nil {
				r.position[got.segment] = got.next
				return got.event, nil
			}
			if err := r.stopped(ctx, got.segment, got.err); err != nil {
				r.idle = append(r.idle, got.segment)
				return nil, err
			}
		case <-ctx.Done():
			return nil, r.store.cluster.Interruption(ctx)
		case <-r.ctx.Done():
		}
	}
}

func (r *eventReader) Position() store.Position { return maps.Clone(r.position) }

func (r *eventReader) Close() error {
	r.cancel()
	return nil
}

func (r *eventReader) retry(ctx context.Context, attempt func() error) error {
	if r.follow {
		return store.StreamError(r.name, r.store.cluster.Persist(ctx, attempt))
	}
	return r.store.withStream(ctx, r.name, attempt)
}

func (r *eventReader) startIdle(ctx context.Context) error {
	for ; len(r.idle) > 0; r.idle = r.idle[1:] {
		source := r.store.cluster.Segment(r.name, r.idle[0])
		info, err := source.Info(ctx)
		if err != nil {
			return fmt.Errorf("segment %d: %w", source.ID, err)
		}
		if _, known := r.position[source.ID]; !known {
			r.position[source.ID] = info.Head
		}
		r.running++
		go r.scan(source, info, r.position[source.ID])
	}
	return nil
}

func (r *eventReader) scan(source *segment.Segment, info store.Info, offset int64) {
	reader := source.NewReader(info)
	defer reader.Close()
	window := store.NewWindow(reader)
	defer window.Release()
	limit := info.Tail
	if r.follow || info.Sealed {
		limit = math.MaxInt64
	}
	for got := (arrival{segment: source.ID, next: offset}); got.err == nil; {
		got.event, got.err = r.readEvent(window, got.next, limit)
		got.next += int64(store.EventHeaderSize + len(got.event))
		select {
		case r.arrivals <- got:
		case <-r.ctx.Done():
			return
		}
	}
}

// readEvent returns io.EOF at the end of a sealed segment.
func (r *eventReader) readEvent(window *store.Window, offset, limit int64) ([]byte, error) {
	if offset >= limit {
		return nil, errCaughtUp
	}
	header, err := window.Bytes(r.ctx, offset, store.EventHeaderSize, limit)
	if err != nil {
		return nil, err
	}
	size, err := store.ParseEventHeader([store.EventHeaderSize]byte(header))
	if err != nil {
		return nil, store.StreamError(r.name, fmt.Errorf("offset %d: %w", offset, err))
	}
	whole, err := window.Bytes(r.ctx, offset, store.EventHeaderSize+size, limit)
	if err != nil {
		return nil, err
	}
	return append([]byte{}, whole[store.EventHeaderSize:]...), nil
}

// stopped deals with the end of a segment's goroutine.
func (r *eventReader) stopped(ctx context.Context, id int64, reason error) error {
	r.running--
	switch {
	case errors.Is(reason, errCaughtUp):
		return nil
	case errors.Is(reason, io.EOF):
		return r.retry(ctx, func() error { return r.passOn(ctx, id) })
	case r.follow && errors.Is(reason, store.ErrUnavailable):
		r.idle = append(r.idle, id)
		return nil
	default:
		return reason
	}
}

// passOn replaces a finished segment with those of its successors that have no
// other ancestor left. The rest are added when their last ancestor finishes.
// The final segments of a sealed stream stay, so a position is never empty.
func (r *eventReader) passOn(ctx context.Context, finished int64) error {
	successors, err := r.store.controller.Successors(ctx, r.name, finished)
	if err != nil || len(successors) == 0 {
		return err
	}
	others := slices.DeleteFunc(slices.Collect(maps.Keys(r.position)), func(id int64) bool { return id == finished })
	waiting, err := r.descendants(ctx, others, slices.Max(successors))
	if err != nil {
		return err
	}
	delete(r.position, finished)
	for _, id := range successors {
		if !waiting[id] {
			r.position[id], r.idle = 0, append(r.idle, id)
		}
	}
	return nil
}

// descendants finds those up to the id limit. A segment's id is above its ancestors'.
func (r *eventReader) descendants(ctx context.Context, ids []int64, limit int64) (map[int64]bool, error) {
	found := map[int64]bool{}
	for ; len(ids) > 0; ids = ids[1:] {
		if ids[0] >= limit {
			continue
		}
		successors, err := r.store.controller.Successors(ctx, r.name, ids[0])
		if err != nil {
			return nil, err
		}
		for _, id := range successors {
			if !found[id] {
				found[id], ids = true, append(ids, id)
			}
		}
	}
	return found, nil
}
