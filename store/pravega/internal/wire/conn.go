package wire

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"reel/store"
)

const (
	// A connection is probed after one silent tick, and given up after maxSilentTicks.
	tick           = 2 * time.Second
	maxSilentTicks = 4

	// A large append goes out in pieces, so that a slow link is not taken for a dead one.
	pieceSize = 512 << 10

	// When a store refuses a read's token, it sends the offset in place of the
	// request's id. No offset is this large.
	firstID = 1 << 62
)

var (
	errSilent     = errors.New("it has stopped answering")
	errUnanswered = errors.New("a request went unanswered")
	errHungUp     = errors.New("it closed the connection")
)

// Unavailable is the error for a segment store that is worth trying again.
func Unavailable(address string, cause error) error {
	if errors.Is(cause, io.EOF) || errors.Is(cause, io.ErrUnexpectedEOF) {
		cause = errHungUp
	}
	return fmt.Errorf("%w: Pravega segment store %s: %w", store.ErrUnavailable, address, cause)
}

// Conn carries the requests of many goroutines to one segment store.
type Conn struct {
	address  string
	socket   net.Conn
	progress atomic.Bool
	closed   chan struct{}

	// Whoever puts a value in turn may use the fields below it.
	turn    chan struct{}
	out     *bufio.Writer
	encoder encoder

	mu     sync.Mutex
	lastID int64
	calls  map[int64]*call
	err    error
}

type call struct {
	done  chan struct{}
	left  time.Duration
	reply Reply
	err   error
}

// Handshake greets the store at the other end of socket, and takes the socket over.
func Handshake(ctx context.Context, socket net.Conn, address string) (*Conn, error) {
	c := &Conn{
		address: address, socket: socket, closed: make(chan struct{}), turn: make(chan struct{}, 1),
		out: bufio.NewWriterSize(socket, 64<<10), lastID: firstID, calls: map[int64]*call{},
	}
	defer context.AfterFunc(ctx, func() { _ = c.fail(errSilent) })()
	in := bufio.NewReaderSize(progressReader{c}, 32<<10)
	if err := c.send(ctx, hello, 0); err != nil {
		return nil, c.fail(err)
	}
	reply, err := readReply(in, new([headerSize]byte))
	if err == nil {
		err = reply.err(codeHello)
	}
	if err != nil {
		return nil, c.fail(err)
	}
	go c.receive(in)
	go c.watch()
	return c, nil
}

// Call sends a request and waits for its reply, which may come with an error.
// After store.ErrUnavailable or the end of ctx, the request may yet take effect.
func (c *Conn) Call(ctx context.Context, request Request) (Reply, error) {
	pending := &call{done: make(chan struct{}), left: request.limit}
	c.mu.Lock()
	if c.err != nil {
		defer c.mu.Unlock()
		return Reply{}, c.err
	}
	c.lastID++
	id := c.lastID
	c.calls[id] = pending
	c.mu.Unlock()

	if err := c.send(ctx, request, id); err != nil {
		c.remove(id)
		return Reply{}, err
	}
	select {
	case <-pending.done:
	case <-ctx.Done():
		c.remove(id)
		return Reply{}, ctx.Err()
	}
	if pending.err != nil {
		return Reply{}, pending.err
	}
	err := pending.reply.err(request.success)
	switch pending.reply.code {
	case codeWrongHost, codeBadEventNumber, codeTokenRefused:
		err = Unavailable(c.address, err)
	}
	return pending.reply, err
}

// Alive reports whether the connection can still be used.
func (c *Conn) Alive() bool {
	select {
	case <-c.closed:
		return false
	default:
		return true
	}
}

func (c *Conn) Close() { _ = c.fail(net.ErrClosed) }

func (c *Conn) remove(id int64) *call {
	c.mu.Lock()
	defer c.mu.Unlock()
	pending := c.calls[id]
	delete(c.calls, id)
	return pending
}

// fail ends the connection and its calls, and returns the first reason given.
func (c *Conn) fail(cause error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err == nil {
		c.err = Unavailable(c.address, cause)
		close(c.closed)
		go c.socket.Close() // Closing TLS writes, and so may block.
		for _, pending := range c.calls {
			pending.err = c.err
			close(pending.done)
		}
		clear(c.calls)
	}
	return c.err
}

func (c *Conn) send(ctx context.Context, request Request, id int64) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case c.turn <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	defer func() { <-c.turn }()
	e := c.encoder.begin(request.code)
	request.fields(e, id)
	if size := e.end(); size > MaxFrame {
		return fmt.Errorf("a request of %d bytes is %w (at most %d)", size, store.ErrTooLarge, MaxFrame)
	}
	// The writer keeps its first error for Flush.
	_, _ = c.out.Write(e.fields[:e.split])
	for piece := range slices.Chunk(e.bulk, pieceSize) {
		if _, _ = c.out.Write(piece); len(piece) == pieceSize {
			c.progress.Store(true)
		}
	}
	_, _ = c.out.Write(e.fields[e.split:])
	e.bulk = nil
	if err := c.out.Flush(); err != nil {
		return c.fail(err)
	}
	return nil
}

func (c *Conn) receive(in io.Reader) {
	var header [headerSize]byte
	for {
		reply, err := readReply(in, &header)
		if err == nil && reply.code == codeTokenRefused && reply.id < firstID {
			err = ErrToken // It concerns a read, but there is no telling which.
		}
		if err != nil {
			_ = c.fail(err)
			return
		}
		if pending := c.remove(reply.id); pending != nil {
			pending.reply = reply
			close(pending.done)
		}
	}
}

// watch counts ticks rather than reading the clock, so that a pause of this
// process is not blamed on the store.
func (c *Conn) watch() {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for silent := 0; silent < maxSilentTicks; {
		select {
		case <-c.closed:
			return
		case <-ticker.C:
		}
		c.expireCalls()
		if c.progress.Swap(false) {
			silent = 0
		} else if silent++; silent == 1 {
			go func() { _ = c.send(context.Background(), keepAlive, 0) }()
		}
	}
	_ = c.fail(errSilent)
}

func (c *Conn) expireCalls() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for id, pending := range c.calls {
		if pending.left -= tick; pending.left < 0 {
			delete(c.calls, id)
			pending.err = Unavailable(c.address, errUnanswered)
			close(pending.done)
		}
	}
}

type progressReader struct{ *Conn }

func (r progressReader) Read(p []byte) (int, error) {
	n, err := r.socket.Read(p)
	r.progress.Store(true)
	return n, err
}
