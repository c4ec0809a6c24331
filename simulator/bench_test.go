package simulator

import (
	"fmt"
	"net"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// BenchmarkCameras feeds 200 clients for a second an iteration. Its CPU figure includes theirs, which
// is small: five times a second they discard what has arrived, without copying it.
func BenchmarkCameras(b *testing.B) {
	const cameras = 200
	footage := filepath.Join(b.TempDir(), "1080p.mp4")
	ffmpeg(b, "-f lavfi -i testsrc2=size=1920x1080:rate=30:duration=4 -c:v libx264 -preset ultrafast -g 60 -b:v 4M -maxrate 4M -bufsize 2M "+footage)
	for _, c := range []struct{ name, file string }{{"card", ""}, {"1080p30", footage}} {
		b.Run(c.name, func(b *testing.B) {
			server := listen(b, Config{File: c.file})
			var sockets []int
			for i := range cameras {
				sockets = append(sockets, playUnread(b, server, fmt.Sprint(server.URL(), "?camera=", i)))
			}
			scratch := make([]byte, 8<<20)
			drainOneSecond := func() (total int) {
				for range 5 {
					time.Sleep(second / 5)
					for _, fd := range sockets {
						n, _, _ := syscall.Recvfrom(fd, scratch, syscall.MSG_TRUNC|syscall.MSG_DONTWAIT)
						total += max(n, 0)
					}
				}
				return total
			}
			drainOneSecond()
			drainOneSecond()
			cpu, allocations := usage(b)
			received := 0
			for b.Loop() {
				received += drainOneSecond()
			}
			cpuAfter, allocationsAfter := usage(b)
			require.Positive(b, received)
			seconds := b.Elapsed().Seconds()
			b.ReportMetric(100*(cpuAfter-cpu).Seconds()/seconds, "%core")
			b.ReportMetric(float64(allocationsAfter-allocations)/seconds/cameras/30, "allocs/frame")
			b.ReportMetric(float64(received)*8/1e6/seconds/cameras, "Mbit/s/camera")
		})
	}
}

// playUnread starts a session on a socket that Go's poller does not watch.
func playUnread(b *testing.B, server *Server, url string) int {
	fd, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	require.NoError(b, err)
	b.Cleanup(func() { syscall.Close(fd) })
	require.NoError(b, syscall.Connect(fd, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}, Port: server.listener.Addr().(*net.TCPAddr).Port}))
	_, err = syscall.Write(fd, fmt.Appendf(nil, "SETUP %s RTSP/1.0\r\nCSeq: 1\r\n%s\r\n\r\n", url, overTCP))
	require.NoError(b, err)
	answer := make([]byte, 1000)
	_, err = syscall.Read(fd, answer)
	require.NoError(b, err)
	_, err = syscall.Write(fd, fmt.Appendf(nil, "PLAY %s RTSP/1.0\r\nCSeq: 2\r\nSession: %s\r\n\r\n", url, firstMatch(`Session: (\w+)`, string(answer))))
	require.NoError(b, err)
	return fd
}

func usage(b *testing.B) (cpu time.Duration, allocations uint64) {
	var used syscall.Rusage
	require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &used))
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	return time.Duration(used.Utime.Nano() + used.Stime.Nano()), memory.Mallocs
}
