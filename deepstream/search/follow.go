package search

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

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
	if err != nil {
		return nil, err
	}
	tails := Positions{}
	var mutex sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(16)
	for _, source := range sources {
		group.Go(func() error {
			tail, err := l.tailOf(ctx, source.stream)
			if errors.Is(err, store.ErrNotFound) { // deleted since the listing
				return nil
			}
			mutex.Lock()
			defer mutex.Unlock()
			tails[source.stream.Stream] = tail
			return err
		})
	}
	return tails, group.Wait()
}

func (l *Library) tailOf(ctx context.Context, name store.Name) (tail store.Position, err error) {
	// A sealed segment has successors if the stream has scaled.
	if first, found, err := l.firstSegment(ctx, name); err != nil || found && !first.Sealed {
		return store.Position{0: first.Tail}, err
	}
	// Only reading finds the ends of several segments.
	err = l.withIndex(ctx, name, time.Time{}, func(u *update) error {
		tail = u.Position
		return nil
	})
	return tail, err
}

// firstSegment is the extent of a stream that began with one segment, while its head is in that.
func (l *Library) firstSegment(ctx context.Context, name store.Name) (info store.Info, found bool, err error) {
	head, err := headOf(ctx, l.Store, name)
	if _, found = oneSegment(head); found {
		info, err = infoOf(ctx, l.Store, name)
	}
	return info, found, err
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
	if f.checkPosition(ctx) != nil {
		return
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

// checkPosition drops a position that truncation has passed, or that was in an earlier stream of the name.
func (f *follower) checkPosition(ctx context.Context) error {
	offset, single := oneSegment(f.position)
	if !single {
		return nil
	}
	first, found, err := f.firstSegment(ctx, f.stream)
	if errors.Is(err, store.ErrNotFound) || err == nil && (!found || offset < first.Head || offset > first.Tail) {
		f.position = nil
	}
	return err
}

// outwait waits until damage at the position is no longer in the stream. To start again before that would repeat all that precedes it.
func (f *follower) outwait(ctx context.Context, damage error) {
	slog.Error("later events cannot be followed until their stream is truncated past the damage, or deleted", "error", damage)
	for ticks := time.Tick(relistInterval); f.position != nil; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
			_ = f.checkPosition(ctx) // the next tick tries again
		}
	}
}

func (f *follower) failed(ctx context.Context, position store.Position, first bool, err error) {
	damaged := errors.Is(err, store.ErrCorrupt) || errors.Is(err, io.ErrUnexpectedEOF)
	switch {
	case store.IsTruncated(err), errors.Is(err, store.ErrNotFound), damaged && first && f.position != nil: // the last was a place in an earlier stream of the name
		f.position = nil
	case damaged:
		f.position = position
		f.outwait(ctx, err)
	default:
		f.position = position
	}
}

func (f *follower) sizeOf(ctx context.Context, camera string) (event.Size, error) {
	if time.Since(f.sizedAt) > sampleLifetime {
		f.sizes, f.sizedAt = map[string]func() (event.Size, error){}, time.Now()
	}
	if f.sizes[camera] == nil {
		f.sizes[camera] = f.recordedSize(ctx, f.recordingOf(camera))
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
		recorded := func() (event.Size, error) { return f.sizeOf(ctx, camera) }
		region, err := f.query.regionIn(d.Frame, recorded)
		if errors.Is(err, store.ErrUnavailable) {
			return nil, err
		}
		// A box that cannot be placed is let through: one odd sensor must not end an alarm, nor slip past it.
		if err != nil || e.box.touches(region) {
			found := e.detection(camera, f.stream.Stream, d.Object, d.Class)
			matches = append(matches, f.framed(found, recorded))
		}
	}
	return matches, nil
}
