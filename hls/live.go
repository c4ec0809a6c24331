package hls

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"reel/store"
	"reel/video"
)

// A blocked request is answered once the recording has stood still for this long.
// The standard would have it fail later, but players then give up on the camera.
const stallTime = 2 * time.Second

// Position names a part, by its segment's media sequence number.
type Position struct {
	Sequence int64
	// Part is negative for the whole segment.
	Part int
}

// Live is one recording's live playlist, with Low-Latency HLS if it holds MP4.
// All viewers share one reader of the tail, one encoding of each playlist and
// one copy of the latest media. It is safe for concurrent use.
type Live struct {
	current atomic.Pointer[Edge]
	// asked says that a viewer has come since Follow last checked.
	asked atomic.Bool
}

// NewLive blocks its viewers until Follow has something, or End is called.
func NewLive() *Live {
	l := &Live{}
	l.current.Store(&Edge{replaced: make(chan struct{})})
	return l
}

func (l *Live) publish(edge *Edge) {
	edge.replaced = make(chan struct{})
	close(l.current.Swap(edge).replaced)
}

// ErrEnded is for a viewer who came just as Follow gave up for want of any.
var ErrEnded = errors.New("the live view has ended")

// End fails all viewers with the error that Follow returned.
func (l *Live) End(err error) { l.publish(&Edge{err: err}) }

// Follow keeps the playlist up to date. It returns ErrEnded after a whole period of idle without a viewer.
func (l *Live) Follow(ctx context.Context, reader *video.Reader, idle time.Duration) error {
	f, media := &follower{reader: reader}, &mediaCache{reader: reader}
	defer f.close()
	quiet := time.NewTimer(quietTime)
	defer quiet.Stop()
	if err := f.start(ctx); err != nil {
		return err
	}
	for checkAt, progressed := time.Now().Add(idle), time.Now(); ; {
		var parts []part
		if f.listing.lowLatency {
			parts = f.listing.partsInProgress(f.known)
		}
		now, shown := time.Now(), l.current.Load()
		changed := shown.media != media || shown.differs(&f.listing, len(parts))
		if changed {
			progressed = now
		}
		if changed || now.Sub(progressed) > stallTime && now.Sub(shown.published) > quietInterval/2 {
			edge := &Edge{listing: f.divided(parts), media: media, reached: f.reached, published: now, progressed: progressed}
			media.keepFrom(edge.segments[edge.firstWithParts()].begin)
			l.publish(edge)
		}
		if now.After(checkAt) {
			if checkAt = now.Add(idle); !l.asked.Swap(false) {
				return ErrEnded
			}
		}
		if err := f.advance(ctx, quiet); err != nil {
			return err
		}
	}
}

// Edge returns the playlist as it stands.
func (l *Live) Edge(ctx context.Context) (*Edge, error) {
	return l.await(ctx, func(*Edge) (bool, error) { return true, nil })
}

// Latest returns the playlist as it stands, or nil if there is none.
func (l *Live) Latest() *Edge {
	if edge := l.current.Load(); edge.media != nil {
		return edge
	}
	return nil
}

// Await is a blocking reload: it returns the first playlist that has the position.
// If the recording has stalled or ended, it returns one that does not.
func (l *Live) Await(ctx context.Context, wanted Position) (*Edge, error) {
	var since time.Time
	return l.await(ctx, func(e *Edge) (bool, error) {
		if e.closed || e.has(wanted) {
			return true, nil
		}
		if wanted.Sequence > e.next.sequence+1 || time.Duration(wanted.Part-len(e.next.parts))*PartTarget > 2*e.target {
			return false, fmt.Errorf("%w position %d-%d: the live edge is only at %d-%d", store.ErrInvalid,
				wanted.Sequence, max(wanted.Part, 0), e.next.sequence, len(e.next.parts))
		}
		if since.IsZero() {
			since = time.Now()
		}
		return e.published.After(since) && e.published.Sub(e.progressed) > stallTime, nil
	})
}

func (l *Live) await(ctx context.Context, ready func(*Edge) (bool, error)) (*Edge, error) {
	for {
		l.asked.Store(true)
		edge := l.current.Load()
		if edge.err != nil {
			return nil, edge.err
		}
		if edge.media != nil {
			if done, err := ready(edge); done || err != nil {
				return edge, err
			}
		}
		select {
		case <-edge.replaced:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
