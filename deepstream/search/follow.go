package search

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"reel/deepstream/event"
	"reel/store"
)

// relistInterval is how soon a feed notices a new stream, or tries again one that failed.
const relistInterval = time.Second

// Positions has a place in each event stream of a scope.
type Positions map[string]store.Position

// Tails is where the streams that a query concerns now end.
func (l *Library) Tails(ctx context.Context, scope string, q Query) (Positions, error) {
	sources, err := l.sources(ctx, scope, &q)
	if errors.Is(err, store.ErrNotFound) && len(q.Streams) == 0 { // the scope may come later
		err = nil
	}
	tails := Positions{}
	for i := 0; i < len(sources) && err == nil; i++ {
		_, tails[sources[i].stream.Stream], err = l.extent(ctx, sources[i].stream)
	}
	return tails, err
}

func (l *Library) extent(ctx context.Context, name store.Name) (head, tail store.Position, err error) {
	if head, err = headOf(ctx, l.Store, name); err != nil {
		return nil, nil, err
	}
	if _, single := oneSegment(head); !single { // only reading finds the ends of several segments
		err = l.withIndex(ctx, name, time.Time{}, func(u *update) error {
			tail = u.Position
			return nil
		})
		return head, tail, err
	}
	info, err := infoOf(ctx, l.Store, name)
	return head, store.Position{0: info.Tail}, err
}

// Arrival is one event of a feed.
type Arrival struct {
	Stream string
	// Detections are those that match, exits included. There may be none.
	Detections []Detection
	// Position gives the place after the event, during the call.
	Position func() store.Position
}

// Follow hands over the events after some positions as they are stored, and all of any other stream that
// there is or will be. Each stream's come in order, from a goroutine of its own. It waits for a store that
// is away, and returns when ctx ends or an event cannot be delivered.
func (l *Library) Follow(ctx context.Context, scope string, q Query, from Positions, deliver func(Arrival) error) error {
	ctx, stop := context.WithCancelCause(ctx)
	var followers sync.WaitGroup
	defer followers.Wait()
	defer stop(nil)
	var running, reached sync.Map
	for stream, position := range from {
		reached.Store(stream, position)
	}
	for ticks := time.Tick(relistInterval); ; {
		sources, _ := l.sources(ctx, scope, &q) // the next round tries again
		for _, source := range sources {
			stream := source.stream.Stream
			if _, busy := running.LoadOrStore(stream, true); busy {
				continue
			}
			f := &follower{Library: l, source: source, query: &q, deliver: deliver, stop: stop}
			known, _ := reached.Load(stream)
			f.position, _ = known.(store.Position)
			followers.Go(func() {
				f.run(ctx)
				reached.Store(stream, f.position)
				running.Delete(stream)
			})
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-ticks:
		}
	}
}

type follower struct {
	*Library
	source
	query    *Query
	position store.Position
	deliver  func(Arrival) error
	stop     func(error)

	// sizes has those of the cameras' recordings, for a time.
	sizes   map[string]func() (event.Size, error)
	sizedAt time.Time
}

// run reads until the stream fails it, and leaves the position to try again from.
func (f *follower) run(ctx context.Context) {
	head, tail, err := f.extent(ctx, f.stream)
	if err != nil {
		return
	}
	if offset, single := oneSegment(f.position); single && (offset < head[0] || offset > tail[0]) {
		f.position = nil
	}
	reader, err := f.Store.OpenEventReader(ctx, f.stream, store.EventReadOptions{From: f.position, Follow: true})
	if err != nil {
		return
	}
	defer reader.Close()
	for first := true; ; first = false {
		message, err := reader.Next(ctx)
		if err != nil {
			f.failed(ctx, reader.Position(), first, err)
			return
		}
		detections, err := f.match(ctx, message)
		if err == nil {
			err = f.deliver(Arrival{f.stream.Stream, detections, reader.Position})
		}
		if err != nil {
			f.stop(err)
			return
		}
	}
}

func (f *follower) failed(ctx context.Context, position store.Position, first bool, err error) {
	_, overtaken := errors.AsType[*store.TruncatedError](err)
	damaged := errors.Is(err, store.ErrCorrupt) || errors.Is(err, io.ErrUnexpectedEOF)
	switch {
	case overtaken, errors.Is(err, store.ErrNotFound), damaged && first && f.position != nil: // the last was a place in an earlier stream of the name
		f.position = nil
	case damaged: // to start again would repeat all that precedes the damage
		<-ctx.Done()
	default:
		f.position = position
	}
}

func (f *follower) sizeOf(ctx context.Context, camera string) (event.Size, error) {
	if time.Since(f.sizedAt) > sampleLifetime {
		f.sizes, f.sizedAt = map[string]func() (event.Size, error){}, time.Now()
	}
	if f.sizes[camera] == nil {
		f.sizes[camera] = f.recordedSize(ctx, f.stream.Scope, camera)
	}
	return f.sizes[camera]()
}

func (f *follower) match(ctx context.Context, message []byte) (matches []Detection, err error) {
	detections, _ := event.Parse(message) // the index counts those that are malformed
	begin, end := f.query.bounds()
	for i := range detections {
		d := &detections[i]
		e, camera := entryOf(d, 0), f.cameraOf(d.Sensor)
		if !f.query.wantsCamera(camera) || !f.query.wantsClass(d.Class) || e.confidence < f.query.leastConfidence() || e.time < begin || e.time >= end {
			continue
		}
		region, err := f.query.regionIn(d.Frame, func() (event.Size, error) { return f.sizeOf(ctx, camera) })
		if errors.Is(err, store.ErrUnavailable) {
			return nil, err
		}
		// A box that cannot be placed is let through: one odd sensor must not end an alarm, nor slip past it.
		if err != nil || e.box.touches(region) {
			matches = append(matches, e.detection(camera, f.stream.Stream, d.Object, d.Class))
		}
	}
	return matches, nil
}
