package simulator

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
)

// udpTransport sends a session's packets as datagrams. They go only to the host at the other end of
// the RTSP connection, whatever destination it asks for.
type udpTransport struct {
	routes [2 * trackCount]struct { // by channel
		socket *net.UDPConn
		client netip.AddrPort
	}
}

// open binds a track's RTP and RTCP sockets and returns the first one's port.
func (u *udpTransport) open(channels [2]int, control net.Conn, clientPorts [2]int) (int, error) {
	local, isTCP := control.LocalAddr().(*net.TCPAddr)
	if !isTCP {
		return 0, errors.New("UDP needs an IP connection")
	}
	sockets, err := listenPair(local.IP)
	if err != nil {
		return 0, fmt.Errorf("no UDP ports: %w", err)
	}
	client := control.RemoteAddr().(*net.TCPAddr).AddrPort().Addr().Unmap()
	for i, channel := range channels {
		u.routes[channel].socket = sockets[i]
		u.routes[channel].client = netip.AddrPortFrom(client, uint16(clientPorts[i]))
	}
	return sockets[0].LocalAddr().(*net.UDPAddr).Port, nil
}

// listenPair binds an even port and the next, as RFC 3550 asks.
func listenPair(ip net.IP) (pair [2]*net.UDPConn, err error) {
	for range 100 {
		var first *net.UDPConn
		if first, err = net.ListenUDP("udp", &net.UDPAddr{IP: ip}); err != nil {
			break
		}
		port := first.LocalAddr().(*net.UDPAddr).Port
		pair[port&1] = first
		if pair[port&1^1], err = net.ListenUDP("udp", &net.UDPAddr{IP: ip, Port: port ^ 1}); err == nil {
			break
		}
		first.Close()
	}
	return pair, err
}

func (u *udpTransport) send(b *batch) error {
	for _, p := range b.packets {
		route := u.routes[b.data[p.start+1]]
		if _, err := route.socket.WriteToUDPAddrPort(b.data[p.start+interleavedHeaderSize:p.end], route.client); err != nil {
			return err
		}
	}
	return nil
}

func (u *udpTransport) close() {
	for _, route := range u.routes {
		if route.socket != nil {
			route.socket.Close()
		}
	}
}
