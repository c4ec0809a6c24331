package pravega

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"sort"

	"golang.org/x/sync/errgroup"

	"reel/store"
	"reel/store/pravega/internal/buffer"
	"reel/store/pravega/internal/segment"
)

// In the queue, each event follows the position of its routing key.
const positionSize = 8

// eventWriter implements store.EventWriter. It finishes each batch on all
// segments before the next, so a key keeps its order when the stream scales.
type eventWriter struct {
	store  *Store
	name   store.Name
	queue  *queue
	routes []*route // by rising key; used by one delivery at a time
}

// route leads to one of the current segments.
type route struct {
	maxKey   float64
	segment  *segment.Segment
	appender *segment.Appender
	refused  bool
}

type routedEvent struct {
	position float64
	stored   []byte // with its header
}

// OpenEventWriter implements store.Store.
func (s *Store) OpenEventWriter(ctx context.Context, name store.Name) (store.EventWriter, error) {
	w := &eventWriter{store: s, name: name}
	err := s.withStream(ctx, name, func() error {
		if err := w.reroute(ctx); err != nil {
			return err
		}
		first := w.routes[0]
		_, err := openTail(ctx, first.segment)
		if first.refused = errors.Is(err, store.ErrSealed); first.refused {
			return w.reroute(ctx)
		}
		if err != nil {
			return err
		}
		return first.appender.Prepare(ctx)
	})
	if err != nil {
		return nil, err
	}
	w.queue = newQueue(s.cluster, w.deliver)
	return w, nil
}

func (w *eventWriter) Write(ctx context.Context, routingKey string, event []byte) error {
	header, err := store.EventHeader(len(event))
	if err == nil {
		var position [positionSize]byte
		binary.BigEndian.PutUint64(position[:], math.Float64bits(keyPosition(routingKey)))
		err = w.queue.add(ctx, positionSize+len(header)+len(event), position[:], header[:], event)
	}
	return store.StreamError(w.name, err)
}

func (w *eventWriter) Sync(ctx context.Context) error {
	return store.StreamError(w.name, w.queue.flush(ctx))
}

func (w *eventWriter) Close(ctx context.Context) error {
	if err := w.queue.close(ctx); !errors.Is(err, os.ErrClosed) {
		return store.StreamError(w.name, err)
	}
	return nil
}

func (w *eventWriter) deliver(ctx context.Context, batch []byte) error {
	var events []routedEvent
	for len(batch) > 0 {
		position, rest := math.Float64frombits(binary.BigEndian.Uint64(batch)), batch[positionSize:]
		size, err := store.ParseEventHeader([store.EventHeaderSize]byte(rest))
		if err != nil {
			return err
		}
		size += store.EventHeaderSize
		events, batch = append(events, routedEvent{position, rest[:size]}), rest[size:]
	}
	for {
		if err := w.appendAll(ctx, events); err != nil {
			return err
		}
		events = slices.DeleteFunc(events, func(event routedEvent) bool { return !w.routeOf(event).refused })
		if len(events) == 0 {
			return nil
		}
		if err := w.store.cluster.Persist(ctx, func() error { return w.reroute(ctx) }); err != nil {
			return err
		}
	}
}

func (w *eventWriter) routeOf(event routedEvent) *route {
	return w.routes[sort.Search(len(w.routes)-1, func(i int) bool { return w.routes[i].maxKey >= event.position })]
}

// appendAll sends each segment its share, and marks those that are closed to it.
func (w *eventWriter) appendAll(ctx context.Context, events []routedEvent) error {
	shares := map[*route][]routedEvent{}
	for _, event := range events {
		r := w.routeOf(event)
		shares[r] = append(shares[r], event)
	}
	group, ctx := errgroup.WithContext(ctx)
	for r, share := range shares {
		group.Go(func() error {
			var data *buffer.Buffer
			for _, event := range share {
				data = data.Grow(len(event.stored))
				data.B = append(data.B, event.stored...)
			}
			defer data.Release()
			err := r.appender.AppendEvents(ctx, len(share), data.B)
			if r.refused = errors.Is(err, store.ErrSealed) || errors.Is(err, store.ErrNotFound); r.refused {
				return nil
			}
			return err
		})
	}
	return group.Wait()
}

// reroute makes one attempt to replace the routes with the current ones.
func (w *eventWriter) reroute(ctx context.Context) error {
	current, err := w.store.controller.CurrentSegments(ctx, w.name)
	if err != nil {
		return err
	}
	if len(current) == 0 {
		return store.ErrSealed
	}
	routes := make([]*route, len(current))
	for i, each := range current {
		known := slices.IndexFunc(w.routes, func(r *route) bool { return r.segment.ID == each.ID })
		switch {
		case known < 0 && len(w.routes) > 0 && each.ID>>32 == 0:
			// Scaling never adds to the first epoch, so this is another stream of the same name.
			return store.ErrNotFound
		case known < 0:
			target := w.store.cluster.Segment(w.name, each.ID)
			routes[i] = &route{maxKey: each.MaxKey, segment: target, appender: target.NewAppender()}
		case w.routes[known].refused:
			return w.explainRefusal(ctx, each.ID)
		default:
			routes[i] = w.routes[known]
		}
	}
	w.routes = routes
	return nil
}

// explainRefusal says why a segment that the controller calls current takes no events.
func (w *eventWriter) explainRefusal(ctx context.Context, id int64) error {
	successors, err := w.store.controller.Successors(ctx, w.name, id)
	if err != nil {
		return err
	}
	if len(successors) == 0 {
		return store.ErrSealed
	}
	return fmt.Errorf("%w: the stream is being scaled", store.ErrUnavailable)
}
