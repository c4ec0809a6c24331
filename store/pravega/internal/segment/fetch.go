package segment

import (
	"errors"
	"io"

	"reel/store"
	"reel/store/pravega/internal/wire"
)

// fetch is one read request, shared by all who want the same offset meanwhile.
//
// A store cannot be told to drop a read that waits at the tail. So the request
// outlives readers that give up, and the next to come joins it. That way
// requests do not pile up, and a stream's live viewers cost one read in all.
type fetch struct {
	segment *Segment
	offset  int64
	size    int
	atTail  bool

	done  chan struct{}
	reply wire.Reply
	err   error

	users int // guarded by segment.mu; the request itself is one
}

// startFetch returns a fetch that the caller must release.
func (s *Segment) startFetch(offset int64, size int, atTail bool) *fetch {
	s.mu.Lock()
	defer s.mu.Unlock()
	f := s.fetches[offset]
	if f == nil {
		f = &fetch{segment: s, offset: offset, size: size, atTail: atTail, done: make(chan struct{}), users: 1}
		if s.fetches == nil {
			s.fetches = map[int64]*fetch{}
		}
		s.fetches[offset] = f
		select {
		case s.cluster.nextFetch <- f:
		default:
			go s.cluster.runFetches(f)
		}
	}
	f.users++
	return f
}

const maxIdleFetchers = 64

// runFetches stays on for more, since a new goroutine for each frame of a live
// stream would grow its stack each time.
func (c *Cluster) runFetches(f *fetch) {
	for f != nil {
		f.run()
		if f = nil; c.idleFetchers.Add(1) <= maxIdleFetchers {
			select {
			case f = <-c.nextFetch:
			case <-c.ctx.Done():
			}
		}
		c.idleFetchers.Add(-1)
	}
}

func (f *fetch) run() {
	s, kind := f.segment, f.segment.readLane
	if f.atTail {
		kind = tailLane
	}
	f.reply, f.err = s.call(s.cluster.ctx, kind, &s.readToken, func(t wire.Target) wire.Request {
		return wire.Read(t, f.offset, f.size, f.atTail)
	})
	switch {
	case errors.Is(f.err, wire.ErrTruncated):
		f.err = &store.TruncatedError{Name: s.Name, Offset: f.offset, Head: f.reply.Head}
	case errors.Is(f.err, store.ErrSealed), f.err == nil && f.reply.Sealed && len(f.reply.Data) == 0:
		f.err = io.EOF
	}
	s.mu.Lock()
	delete(s.fetches, f.offset)
	s.mu.Unlock()
	close(f.done)
	f.release()
}

// end is valid once the fetch is done.
func (f *fetch) end() int64 { return f.offset + int64(len(f.reply.Data)) }

func (f *fetch) release() {
	if f == nil {
		return
	}
	f.segment.mu.Lock()
	defer f.segment.mu.Unlock()
	if f.users--; f.users == 0 {
		f.reply.Release()
	}
}
