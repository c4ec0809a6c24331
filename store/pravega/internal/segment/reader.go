package segment

import (
	"context"
	"errors"
	"io"
	"os"
	"sync"

	"reel/store"
)

const (
	// A read that continues the last asks for four times what the run of such
	// reads has taken so far, within these bounds. Any other asks for just what it needs.
	minSequentialFetch, maxFetch = 32 << 10, 512 << 10
	// At the tail the store sends only what has arrived, so asking for more is free.
	minTailFetch = 256 << 10

	// A run this long is a scan, and has fetches under way before it needs them.
	scanLength, scanDepth = 2 << 20, 4
)

// Reader implements store.Reader.
type Reader struct {
	segment *Segment
	closed  chan struct{}

	mu        sync.Mutex
	known     store.Info // the least that head and tail can be
	next, run int64      // where the run of sequential reads ends, and its length
	current   *fetch     // done, and holding the bytes from next on
	ahead     []*fetch   // by rising offset
}

// NewReader takes a recent Info of the segment.
func (s *Segment) NewReader(info store.Info) *Reader {
	return &Reader{segment: s, known: info, next: -1, closed: make(chan struct{})}
}

func (r *Reader) Info(ctx context.Context) (info store.Info, err error) {
	err = r.segment.cluster.Retry(ctx, func() error {
		info, err = r.refresh(ctx)
		return err
	})
	return info, store.StreamError(r.segment.Name, err)
}

func (r *Reader) refresh(ctx context.Context) (store.Info, error) {
	info, err := r.segment.Info(ctx)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.known = store.Info{Head: max(r.known.Head, info.Head), Tail: max(r.known.Tail, info.Tail), Sealed: r.known.Sealed || info.Sealed}
	return info, err
}

// ReadAt rides out an outage if it may be waiting at the tail, and otherwise fails soon.
func (r *Reader) ReadAt(ctx context.Context, p []byte, offset int64) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	for {
		n, known := r.readHeld(p, offset)
		var err error
		switch {
		case n > 0:
		case r.isClosed():
			err = os.ErrClosed
		case offset < known.Head:
			err = &store.TruncatedError{Name: r.segment.Name, Offset: offset, Head: known.Head}
		default:
			err = r.segment.cluster.repeat(ctx, offset >= known.Tail && !known.Sealed, func() (err error) {
				n, err = r.readRemote(ctx, p, offset, known)
				return err
			})
		}
		if _, named := errors.AsType[*store.TruncatedError](err); named || errors.Is(err, io.EOF) {
			return 0, err
		}
		// No bytes and no error means that the store gave up a long wait.
		if n > 0 || err != nil {
			return n, store.StreamError(r.segment.Name, err)
		}
	}
}

// readHeld serves a read that goes forward within the current fetch.
func (r *Reader) readHeld(p []byte, offset int64) (int, store.Info) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.current == nil || offset < max(r.next, r.known.Head) || offset >= r.current.end() {
		return 0, r.known
	}
	r.run += offset - r.next
	return r.consume(p, offset), r.known
}

// consume copies from the current fetch, with mu held.
func (r *Reader) consume(p []byte, offset int64) int {
	n := copy(p, r.current.reply.Data[offset-r.current.offset:])
	r.next, r.run = offset+int64(n), r.run+int64(n)
	if r.next == r.current.end() {
		r.current.release()
		r.current = nil
	}
	return n
}

func (r *Reader) readRemote(ctx context.Context, p []byte, offset int64, known store.Info) (int, error) {
	if offset > known.Tail && !known.Sealed {
		// A read past a sealed end makes the store hang up on everyone.
		var err error
		if known, err = r.refresh(ctx); err != nil {
			return 0, err
		}
	}
	if known.Sealed && offset >= known.Tail {
		return 0, io.EOF
	}
	f := r.plan(offset, len(p))
	var err error
	select {
	case <-f.done:
		err = f.err
	case <-ctx.Done():
		err = ctx.Err()
	case <-r.closed:
		err = os.ErrClosed
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if err != nil || len(f.reply.Data) == 0 {
		f.release()
		return 0, err
	}
	r.known.Tail = max(r.known.Tail, f.end())
	r.current.release()
	r.current = f
	return r.consume(p, offset), nil
}

// plan returns a fetch for offset, and starts those that a scan will need next.
func (r *Reader) plan(offset int64, need int) (f *fetch) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if offset != r.next {
		r.run = 0
	}
	for len(r.ahead) > 0 && (r.run == 0 || r.ahead[0].offset <= offset) {
		if r.ahead[0].offset == offset {
			f = r.ahead[0]
		} else {
			r.ahead[0].release()
		}
		r.ahead = r.ahead[1:]
	}
	if f == nil {
		f = r.segment.startFetch(offset, r.fetchSize(offset, need), offset >= r.known.Tail)
	}
	for last := f; r.run >= scanLength && len(r.ahead) < scanDepth; {
		if len(r.ahead) > 0 {
			last = r.ahead[len(r.ahead)-1]
		}
		from := last.offset + int64(last.size)
		if from >= r.known.Tail {
			break
		}
		r.ahead = append(r.ahead, r.segment.startFetch(from, maxFetch, false))
	}
	return f
}

func (r *Reader) fetchSize(offset int64, need int) int {
	size := int64(need)
	if r.run > 0 {
		size = max(size, 4*r.run, minSequentialFetch)
	}
	if offset >= r.known.Tail {
		size = max(size, minTailFetch)
	}
	if len(r.ahead) > 0 { // A short reply has left a gap before the next fetch.
		size = min(size, r.ahead[0].offset-offset)
	}
	return int(min(size, maxFetch))
}

func (r *Reader) isClosed() bool {
	select {
	case <-r.closed:
		return true
	default:
		return false
	}
}

// Close also ends the reads that are waiting.
func (r *Reader) Close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.isClosed() {
		close(r.closed)
	}
	for _, f := range append(r.ahead, r.current) {
		f.release()
	}
	r.ahead, r.current = nil, nil
	return nil
}
