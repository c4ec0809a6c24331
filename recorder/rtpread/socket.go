// Package rtpread is the recorder's fast read path. Waking up is most of what
// reading a camera costs, so all cameras are read together on one shared tick,
// in large pieces, and their RTP is parsed where it lies.
package rtpread

import (
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// TickInterval is the longest that a packet waits in its socket.
const TickInterval = 40 * time.Millisecond

// A low-water mark that one tick's data stays under keeps arriving packets from
// waking Go's poller. It also makes the kernel grow the receive buffer to match.
const lowWaterMark = 512 << 10

var ticker struct {
	sync.Mutex
	next chan struct{}
}

// NextTick returns a channel that closes at the next tick.
func NextTick() <-chan struct{} {
	ticker.Lock()
	defer ticker.Unlock()
	if ticker.next == nil {
		ticker.next = make(chan struct{})
		// Aligned to the clock, so that the tick keeps its pace with no goroutine of its own.
		time.AfterFunc(TickInterval-time.Duration(time.Now().UnixNano())%TickInterval, tick)
	}
	return ticker.next
}

func tick() {
	ticker.Lock()
	due := ticker.next
	ticker.next = nil
	ticker.Unlock()
	close(due)
}

// ErrDrained says that a polled socket has nothing more for now. It is a
// temporary net.Error, which a TLS connection on top passes on and survives.
var ErrDrained error = drained{}

type drained struct{}

func (drained) Error() string   { return "nothing more to read on this tick" }
func (drained) Timeout() bool   { return true }
func (drained) Temporary() bool { return true }

// Socket is a connection whose reads, after Poll, never wait.
type Socket struct {
	net.Conn
	raw    syscall.RawConn
	stream bool
	polled bool
	// emptied saves the system call that would confirm what a short read has shown.
	emptied bool

	// The arguments and results of readOnce, kept here so that a read allocates nothing.
	read   func(fd uintptr)
	buffer []byte
	count  int
	err    error
}

// NewSocket wraps a TCP or UDP connection.
func NewSocket(conn net.Conn) (*Socket, error) {
	raw, err := conn.(syscall.Conn).SyscallConn()
	if err != nil {
		return nil, err
	}
	s := &Socket{Conn: conn, raw: raw}
	_, s.stream = conn.(*net.TCPConn)
	s.read = s.readOnce
	return s, nil
}

// Poll switches from waiting for data to being read on the tick.
func (s *Socket) Poll() error {
	s.polled = true
	var err error
	controlErr := s.raw.Control(func(fd uintptr) {
		if s.stream {
			err = unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_RCVLOWAT, lowWaterMark)
		}
	})
	return errors.Join(controlErr, err)
}

func (s *Socket) Read(p []byte) (int, error) {
	if !s.polled {
		return s.Conn.Read(p)
	}
	if s.emptied {
		s.emptied = false
		return 0, ErrDrained
	}
	s.buffer = p
	err := s.raw.Control(s.read)
	switch s.buffer = nil; {
	case err != nil:
		return 0, err
	case errors.Is(s.err, unix.EAGAIN) || errors.Is(s.err, unix.EINTR):
		return 0, ErrDrained
	case s.err != nil:
		return 0, os.NewSyscallError("read", s.err)
	case s.count == 0 && s.stream:
		return 0, io.EOF
	}
	s.emptied = s.stream && s.count < len(p)
	return s.count, nil
}

func (s *Socket) readOnce(fd uintptr) { s.count, s.err = unix.Read(int(fd), s.buffer) }
