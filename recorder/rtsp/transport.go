package rtsp

import (
	"errors"
	"fmt"
	"net"
	"strings"
	"sync"
	"syscall"

	"github.com/bluenviron/gortsplib/v4/pkg/base"
	"golang.org/x/sys/unix"

	"reel/recorder/rtpread"
)

// Receiver takes one track's packets during Poll, and must not keep them.
type Receiver interface {
	RTP(packet *rtpread.Packet)
	SenderReport(report rtpread.SenderReport)
}

// receiver carries one track from its transport to its Receiver.
type receiver struct {
	Receiver
	packet                  rtpread.Packet
	rtpChannel, rtcpChannel int

	// For UDP only.
	sockets   []*rtpread.Socket // RTP, then RTCP
	reorderer *rtpread.Reorderer
}

// An RTCP receiver report with no blocks: enough to count as a sign of life.
var emptyReport = []byte{0x80, 201, 0, 1, 'R', 'e', 'e', 'l'}

// Setup asks for one track.
func (s *Session) Setup(track Track, to Receiver) error {
	r := &receiver{Receiver: to, rtpChannel: 2 * len(s.receivers), rtcpChannel: 2*len(s.receivers) + 1}
	transport := fmt.Sprintf("RTP/AVP/TCP;unicast;interleaved=%d-%d", r.rtpChannel, r.rtcpChannel)
	if s.target.UDP {
		port, err := r.listenUDP(s.socket.LocalAddr().(*net.TCPAddr))
		if err != nil {
			return err
		}
		transport = fmt.Sprintf("RTP/AVP;unicast;client_port=%d-%d", port, port+1)
	}
	reply, err := s.request(base.Setup, resolve(s.contentBase, track.control), base.Header{"Transport": {transport}})
	if err == nil {
		err = s.acceptSetup(r, reply)
	}
	if err != nil {
		r.closeUDP()
		return err
	}
	s.receivers = append(s.receivers, r)
	return nil
}

func (s *Session) acceptSetup(r *receiver, reply *message) error {
	if session := reply.header.Get("Session"); session != "" {
		id, _, _ := strings.Cut(session, ";")
		s.id = strings.TrimSpace(id)
		s.keepAlive.setTimeout(parameters(session)["timeout"])
	}
	granted := parameters(reply.header.Get("Transport"))
	if rtp, rtcp, ok := numberPair(granted["interleaved"]); ok {
		r.rtpChannel, r.rtcpChannel = rtp, rtcp
		r.closeUDP()
	}
	if r.sockets == nil {
		return nil
	}
	// Connecting makes the kernel drop what other hosts send. Port 0 admits any of the camera's.
	rtp, rtcp, _ := numberPair(granted["server_port"])
	camera := s.socket.RemoteAddr().(*net.TCPAddr)
	return errors.Join(connectUDP(r.sockets[0], camera, rtp), connectUDP(r.sockets[1], camera, rtcp))
}

// listenUDP binds an even port and the one after it, as RTP wants.
func (r *receiver) listenUDP(local *net.TCPAddr) (port int, err error) {
	const attempts, receiveBuffer = 100, 4 << 20
	for range attempts {
		for port = 0; len(r.sockets) < 2; port++ {
			var conn *net.UDPConn
			if conn, err = net.ListenUDP("udp", &net.UDPAddr{IP: local.IP, Zone: local.Zone, Port: port}); err != nil {
				break
			}
			socket, err := rtpread.NewSocket(conn)
			if err != nil {
				return 0, errors.Join(err, conn.Close())
			}
			r.sockets, port = append(r.sockets, socket), conn.LocalAddr().(*net.UDPAddr).Port
			if err := errors.Join(conn.SetReadBuffer(receiveBuffer), socket.Poll()); err != nil {
				return 0, err
			}
		}
		if len(r.sockets) == 2 && port%2 == 0 {
			r.reorderer = &rtpread.Reorderer{Deliver: r.RTP}
			return port - 2, nil
		}
		r.closeUDP()
	}
	return 0, fmt.Errorf("no pair of UDP ports is free: %w", err)
}

func connectUDP(socket *rtpread.Socket, camera *net.TCPAddr, port int) error {
	var address unix.Sockaddr = &unix.SockaddrInet6{Addr: [16]byte(camera.IP.To16()), Port: port}
	if ip := camera.IP.To4(); ip != nil {
		address = &unix.SockaddrInet4{Addr: [4]byte(ip), Port: port}
	}
	raw, err := socket.Conn.(syscall.Conn).SyscallConn()
	if err != nil {
		return err
	}
	controlErr := raw.Control(func(fd uintptr) { err = unix.Connect(int(fd), address) })
	return errors.Join(controlErr, err)
}

func (r *receiver) closeUDP() {
	for _, socket := range r.sockets {
		socket.Close()
	}
	r.sockets, r.reorderer = nil, nil
}

var datagrams = sync.Pool{New: func() any { return new([1 << 16]byte) }}

// pollUDP leaves errors to the recorder's watch on pictures: here they are only ICMP hearsay.
func (r *receiver) pollUDP() {
	if r.sockets == nil {
		return
	}
	buffer := datagrams.Get().(*[1 << 16]byte)
	defer datagrams.Put(buffer)
	for i, handle := range [...]func([]byte){r.rtp, r.rtcp} {
		for total := 0; total < rtpread.MaxBytesPerTick; {
			n, err := r.sockets[i].Read(buffer[:])
			if err != nil {
				break
			}
			handle(buffer[:n])
			total += max(n, 100)
		}
	}
	r.reorderer.Tick()
}

func (r *receiver) rtp(data []byte) {
	switch {
	case !r.packet.Parse(data):
	case r.reorderer != nil:
		r.reorderer.Add(&r.packet)
	default:
		r.RTP(&r.packet)
	}
	r.packet.Payload = nil // or it would pin a shared buffer
}

func (r *receiver) rtcp(data []byte) {
	if report, found := rtpread.FindSenderReport(data); found {
		r.SenderReport(report)
	}
}

func (r *receiver) report(s *Session) error {
	if r.sockets != nil {
		_, _ = r.sockets[1].Write(emptyReport) // the camera may have named no port for it
		return nil
	}
	return s.write(append([]byte{'$', byte(r.rtcpChannel), 0, byte(len(emptyReport))}, emptyReport...))
}
