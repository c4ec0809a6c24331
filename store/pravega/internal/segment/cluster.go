// Package segment works on single segments, wherever they live. It finds their
// hosts and tokens, shares connections among them, and retries.
package segment

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"reel/store/pravega/internal/controller"
	"reel/store/pravega/internal/wire"
)

// ErrClosed is the error of calls on a closed Cluster.
var ErrClosed = errors.New("the store is closed")

// lane is one of the connections to a host. Each kind of traffic has its own,
// so that bulk data delays neither leases nor live readers, and so that a store
// that hangs up on an expired append token disturbs only appends.
type lane int

// A store serves each connection with one thread, so bulk traffic has several lanes.
const bulkLanes = 4

const (
	controlLane lane = iota
	tailLane
	firstAppendLane
	firstReadLane = firstAppendLane + bulkLanes
)

type link struct {
	host string
	lane lane
}

// Cluster is safe for concurrent use.
type Cluster struct {
	Controller *controller.Client

	config controller.Config
	log    *slog.Logger
	ctx    context.Context
	cancel context.CancelFunc
	dials  singleflight.Group
	health health

	segments sync.Map      // of *Segment, by qualified name
	named    atomic.Uint32 // segments so far, which take the bulk lanes in turn

	nextFetch    chan *fetch
	idleFetchers atomic.Int32

	mu          sync.Mutex
	conns       map[link]*wire.Conn
	connectedAt time.Time // of the newest control lane
}

// NewCluster reaches the segment stores in the way that it reaches the controller.
func NewCluster(config controller.Config, log *slog.Logger) (*Cluster, error) {
	client, err := controller.New(config)
	if err != nil {
		return nil, err
	}
	c := &Cluster{Controller: client, config: config, log: log, nextFetch: make(chan *fetch), conns: map[link]*wire.Conn{}}
	c.ctx, c.cancel = context.WithCancel(context.Background())
	return c, nil
}

// Context ends when the cluster is closed. It is for work that outlives a call.
func (c *Cluster) Context() context.Context { return c.ctx }

func (c *Cluster) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ctx.Err() != nil {
		return nil
	}
	c.cancel()
	for _, conn := range c.conns {
		conn.Close()
	}
	return c.Controller.Close()
}

func (c *Cluster) connection(ctx context.Context, host string, kind lane) (*wire.Conn, error) {
	key := link{host, kind}
	if conn := c.existing(key); conn != nil {
		return conn, nil
	}
	dialled := c.dials.DoChan(fmt.Sprint(key), func() (any, error) {
		if conn := c.existing(key); conn != nil {
			return conn, nil
		}
		conn, err := c.dial(host)
		if err != nil {
			return conn, err
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.conns[key] = conn; c.ctx.Err() != nil {
			conn.Close()
		}
		if kind == controlLane {
			c.connectedAt = time.Now()
		}
		return conn, nil
	})
	select {
	case result := <-dialled:
		return result.Val.(*wire.Conn), result.Err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// ConnectedAt is when this client last had to connect. An outage before then may have escaped it.
func (c *Cluster) ConnectedAt() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.connectedAt
}

func (c *Cluster) existing(key link) *wire.Conn {
	c.mu.Lock()
	defer c.mu.Unlock()
	if conn := c.conns[key]; conn != nil && conn.Alive() {
		return conn
	}
	return nil
}

func (c *Cluster) dial(host string) (*wire.Conn, error) {
	ctx, cancel := context.WithTimeout(c.ctx, c.config.ConnectTimeout)
	defer cancel()
	socket, err := c.config.Dial(ctx, host)
	if err != nil {
		// Only the text is kept, lest a timeout here pass for the end of the caller's context.
		return nil, wire.Unavailable(host, errors.New(err.Error()))
	}
	socket = wire.Direct(socket)
	if c.config.TLS != nil {
		config := c.config.TLS.Clone()
		config.ServerName, _, _ = net.SplitHostPort(host)
		socket = tls.Client(socket, config)
	}
	return wire.Handshake(ctx, socket, host)
}
