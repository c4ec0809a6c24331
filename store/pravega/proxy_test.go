package pravega_test

import (
	"context"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"testing"
)

// proxy relays TCP connections on loopback, and breaks them on demand.
type proxy struct {
	// sent and received count bytes from the client's side.
	sent, received atomic.Int64
	// While deaf, what the server sends is dropped.
	deaf atomic.Bool

	mu     sync.Mutex
	links  map[*link]bool
	closed bool
}

type link struct{ client, server net.Conn }

func newProxy(t *testing.T) *proxy {
	p := &proxy{links: map[*link]bool{}}
	t.Cleanup(func() { p.setClosed(true) })
	return p
}

func (p *proxy) dial(ctx context.Context, address string) (net.Conn, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		listener.Close()
	}
	var dialer net.Dialer
	conn, err := dialer.DialContext(ctx, "tcp", listener.Addr().String())
	if err != nil {
		return nil, err
	}
	l := new(link)
	if l.client, err = listener.Accept(); err == nil {
		l.server, err = dialer.DialContext(ctx, "tcp", address)
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	p.links[l] = true
	go p.relay(l, l.server, l.client, &p.sent, new(atomic.Bool))
	go p.relay(l, l.client, l.server, &p.received, &p.deaf)
	return conn, nil
}

// relay passes on all that it has read even after a cut, so that an append can arrive late.
func (p *proxy) relay(l *link, to io.WriteCloser, from io.Reader, count *atomic.Int64, drop *atomic.Bool) {
	for piece := make([]byte, 64<<10); ; {
		n, err := from.Read(piece)
		if count.Add(int64(n)); err == nil && !drop.Load() {
			_, err = to.Write(piece[:n])
		}
		if err != nil {
			break
		}
	}
	to.Close()
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.links, l)
}

// cut breaks the connections that choose picks.
func (p *proxy) cut(choose func() bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for l := range p.links {
		if choose() {
			l.client.Close()
			delete(p.links, l)
		}
	}
}

func all() bool { return true }

// setClosed starts or ends an outage, in which connections are refused.
func (p *proxy) setClosed(closed bool) {
	p.mu.Lock()
	p.closed = closed
	p.mu.Unlock()
	if closed {
		p.cut(all)
	}
}

func (p *proxy) sockets() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.links)
}
