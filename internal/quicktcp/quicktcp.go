// Package quicktcp makes a server's connections cheaper to serve video on.
//
// Go treats each read and write as a call that may block: it wakes the runtime's monitor
// thread, which hands the work of a long write's thread to yet another. These sockets
// never block, so the calls here go past the scheduler. Waiting is still the poller's job.
package quicktcp

import (
	"context"
	"io"
	"net"
	"os"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The garbage collector has to wait for a call under way, so none is long.
const largestCall = 1 << 20

// Wrap takes a TCP listener.
func Wrap(listener net.Listener) net.Listener { return wrapped{listener} }

type wrapped struct{ net.Listener }

func (l wrapped) Accept() (net.Conn, error) {
	accepted, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	c := &conn{TCPConn: accepted.(*net.TCPConn)}
	c.raw, err = c.SyscallConn()
	return c, err
}

type conn struct {
	*net.TCPConn
	raw syscall.RawConn
	// more is set and cleared by the goroutine that writes an HTTP/1 reply.
	more bool
}

type connKey struct{}

// ConnContext is for the field of that name in http.Server.
func ConnContext(ctx context.Context, c net.Conn) context.Context {
	return context.WithValue(ctx, connKey{}, c)
}

// Expect is told the size of a body that a handler is about to write in one piece. Of a
// large one net/http sends the first 4 kB apart, which then need not be a packet of its own.
func Expect(request context.Context, size int) {
	const buffered = 8 << 10
	if c, plain := request.Value(connKey{}).(*conn); plain && size > buffered {
		c.more = true
	}
}

func (c *conn) Read(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	var count uintptr
	var errno syscall.Errno
	err := c.raw.Read(func(fd uintptr) bool {
		count, _, errno = unix.RawSyscall(unix.SYS_READ, fd, uintptr(unsafe.Pointer(&p[0])), uintptr(min(len(p), largestCall)))
		return errno != unix.EAGAIN
	})
	if err = c.failure("read", err, errno); err != nil {
		return 0, err
	}
	if count == 0 {
		return 0, io.EOF
	}
	return int(count), nil
}

func (c *conn) Write(p []byte) (done int, err error) {
	flags := uintptr(unix.MSG_NOSIGNAL)
	if c.more {
		flags, c.more = flags|unix.MSG_MORE, false
	}
	var errno syscall.Errno
	err = c.raw.Write(func(fd uintptr) bool {
		for errno = 0; done < len(p) && errno == 0; {
			var count uintptr
			count, _, errno = unix.RawSyscall6(unix.SYS_SENDTO, fd, uintptr(unsafe.Pointer(&p[done])), uintptr(min(len(p)-done, largestCall)), flags, 0, 0)
			if errno == 0 {
				done += int(count)
			}
		}
		return errno != unix.EAGAIN
	})
	return done, c.failure("write", err, errno)
}

// failure has the form of the standard connection's, by which net/http knows a client that has gone.
func (c *conn) failure(operation string, waiting error, errno syscall.Errno) error {
	if waiting != nil || errno == 0 {
		return waiting
	}
	return &net.OpError{Op: operation, Net: "tcp", Source: c.LocalAddr(), Addr: c.RemoteAddr(), Err: os.NewSyscallError(operation, errno)}
}
