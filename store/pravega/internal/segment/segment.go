package segment

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"reel/store"
	"reel/store/pravega/internal/auth"
	"reel/store/pravega/internal/controller"
	"reel/store/pravega/internal/wire"
)

// hostPatience is how long to wait for the controller before trying the last host known.
const hostPatience = time.Second

// Segment is safe for concurrent use. Its methods that talk to the cluster make
// one attempt unless they say otherwise.
type Segment struct {
	Name store.Name
	ID   int64

	cluster               *Cluster
	qualified             string
	appendLane, readLane  lane
	readToken, writeToken auth.Token
	lookups               singleflight.Group

	mu        sync.Mutex
	host      string
	hostKnown bool // otherwise host is the last one known, if any
	fetches   map[int64]*fetch
}

// Segment names a segment, which need not exist. The id holds an epoch above a
// number. Those who name the same segment share its host, tokens and waiting reads.
func (c *Cluster) Segment(name store.Name, id int64) *Segment {
	s := &Segment{Name: name, ID: id, cluster: c, qualified: fmt.Sprintf("%s/%d.#epoch.%d", name, uint32(id), id>>32)}
	if known, ok := c.segments.Load(s.qualified); ok {
		return known.(*Segment)
	}
	turn := lane(c.named.Add(1) % bulkLanes)
	s.appendLane, s.readLane = firstAppendLane+turn, firstReadLane+turn
	fetcher := func(access controller.Access) func(context.Context) (string, time.Duration, error) {
		return func(ctx context.Context) (string, time.Duration, error) {
			token, err := c.Controller.DelegationToken(ctx, name, access)
			return token, auth.Lifetime(token), err
		}
	}
	s.readToken.Fetch, s.writeToken.Fetch = fetcher(controller.Read), fetcher(controller.ReadWrite)
	shared, _ := c.segments.LoadOrStore(s.qualified, s)
	return shared.(*Segment)
}

func (s *Segment) Info(ctx context.Context) (store.Info, error) {
	reply, err := s.call(ctx, controlLane, &s.readToken, wire.GetInfo)
	return store.Info{Head: reply.Head, Tail: reply.Tail, Durable: reply.Tail, Sealed: reply.Sealed}, err
}

func (s *Segment) Seal(ctx context.Context) error {
	if _, err := s.call(ctx, controlLane, &s.writeToken, wire.Seal); !errors.Is(err, store.ErrSealed) {
		return err
	}
	return nil
}

func (s *Segment) Truncate(ctx context.Context, head int64) error {
	reply, err := s.call(ctx, controlLane, &s.writeToken, func(t wire.Target) wire.Request { return wire.Truncate(t, max(head, 0)) })
	switch {
	case !errors.Is(err, wire.ErrTruncated):
		return err
	case head > reply.Head:
		return fmt.Errorf("offset %d is %w", head, store.ErrOutOfRange)
	default:
		return nil
	}
}

func (s *Segment) call(ctx context.Context, kind lane, token *auth.Token, request func(wire.Target) wire.Request) (wire.Reply, error) {
	conn, target, err := s.connect(ctx, kind, token)
	if err != nil {
		return wire.Reply{}, err
	}
	reply, err := conn.Call(ctx, request(target))
	s.learnFrom(err, token)
	return reply, err
}

func (s *Segment) connect(ctx context.Context, kind lane, token *auth.Token) (*wire.Conn, wire.Target, error) {
	target := wire.Target{Segment: s.qualified}
	host, err := s.findHost(ctx)
	if err != nil {
		return nil, target, err
	}
	conn, err := s.cluster.connection(ctx, host, kind)
	if err != nil {
		s.doubtHost()
		return nil, target, err
	}
	if s.cluster.config.Authorization != nil {
		target.Token, err = token.Get(ctx)
	}
	return conn, target, err
}

// learnFrom drops what a refusal shows to be out of date.
func (s *Segment) learnFrom(err error, token *auth.Token) {
	switch {
	case errors.Is(err, wire.ErrWrongHost):
		s.doubtHost()
	case errors.Is(err, wire.ErrToken):
		token.Discard()
	case errors.Is(err, store.ErrNotFound):
		s.Forget()
	}
}

// Forget frees what the cluster remembers of a segment that is gone.
func (s *Segment) Forget() { s.cluster.segments.CompareAndDelete(s.qualified, s) }

func (s *Segment) doubtHost() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hostKnown = false
}

// findHost falls back on the last host known, as a segment store may be back
// before its controller is. A late answer still serves the next attempt.
func (s *Segment) findHost(ctx context.Context) (string, error) {
	s.mu.Lock()
	last, known := s.host, s.hostKnown
	s.mu.Unlock()
	if known {
		return last, nil
	}
	var impatient <-chan time.Time
	if last != "" {
		impatient = time.After(hostPatience)
	}
	select {
	case found := <-s.lookups.DoChan("", s.lookUpHost):
		if found.Err == nil || last == "" {
			return found.Val.(string), found.Err
		}
	case <-impatient:
	case <-ctx.Done():
		return "", ctx.Err()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hostKnown = true
	return s.host, nil
}

func (s *Segment) lookUpHost() (any, error) {
	host, err := s.cluster.Controller.Host(s.cluster.ctx, s.Name, s.ID)
	if err == nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.host, s.hostKnown = host, true
	}
	return host, err
}
