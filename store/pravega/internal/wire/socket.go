package wire

import (
	"io"
	"net"
	"os"
	"syscall"
	"unsafe"
)

// directSocket reads and writes without telling Go's scheduler of the system
// call, which is safe as the socket never blocks. Telling it wakes its monitor
// thread, and at a camera's pace that costs more than the transfer itself.
type directSocket struct {
	net.Conn
	raw syscall.RawConn
}

// Direct returns a TCP connection in a form that takes less CPU, and any other as it is.
func Direct(conn net.Conn) net.Conn {
	tcp, ok := conn.(*net.TCPConn)
	if !ok {
		return conn
	}
	raw, err := tcp.SyscallConn()
	if err != nil {
		return conn
	}
	return directSocket{conn, raw}
}

func (s directSocket) Read(p []byte) (int, error) {
	n, err := transfer(s.raw.Read, "read", syscall.SYS_READ, p)
	if n == 0 && err == nil && len(p) > 0 {
		err = io.EOF
	}
	return n, err
}

func (s directSocket) Write(p []byte) (done int, err error) {
	for done < len(p) && err == nil {
		var n int
		n, err = transfer(s.raw.Write, "write", syscall.SYS_WRITE, p[done:])
		done += n
	}
	return done, err
}

// transfer makes one successful call, with whenReady doing the waiting.
func transfer(whenReady func(func(uintptr) bool) error, name string, trap uintptr, p []byte) (int, error) {
	var n uintptr
	var errno syscall.Errno
	err := whenReady(func(fd uintptr) bool {
		for errno = syscall.EINTR; errno == syscall.EINTR; {
			n, _, errno = syscall.RawSyscall(trap, fd, uintptr(unsafe.Pointer(unsafe.SliceData(p))), uintptr(len(p)))
		}
		return errno != syscall.EAGAIN
	})
	if err == nil && errno != 0 {
		err = os.NewSyscallError(name, errno)
	}
	if err != nil {
		return 0, err
	}
	return int(n), nil
}
