package pravega_test

import (
	"bytes"
	"context"
	"io"
	"log/slog"
	"net"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"reel/store"
	"reel/store/pravega"
	"reel/store/pravega/internal/controller"
	"reel/store/pravega/internal/segment"
)

// heldWrite is a frame that the test may send when it likes. The client waits for its outcome.
type heldWrite struct {
	socket  net.Conn
	frame   []byte
	outcome chan error
}

func (h heldWrite) send(t *testing.T) {
	_, err := h.socket.Write(h.frame)
	require.NoError(t, err)
}

// holdingConn hands the test each write that contains marker. The test then closes the socket.
type holdingConn struct {
	net.Conn
	marker []byte
	held   chan<- heldWrite
	used   *atomic.Bool
}

func (c holdingConn) Write(p []byte) (int, error) {
	if !bytes.Contains(p, c.marker) {
		return c.Conn.Write(p)
	}
	c.used.Store(true)
	write := heldWrite{c.Conn, bytes.Clone(p), make(chan error)}
	c.held <- write
	return len(p), <-write.outcome
}

func (c holdingConn) Close() error {
	if c.used.Load() {
		return nil
	}
	return c.Conn.Close()
}

// Were it taken for refused, the event would be stored again in the successor of a scaled segment.
func TestEventThatArrivesLateJustBeforeASealCountsAsStored(t *testing.T) {
	f := plainFixture(t)
	name, event, held := f.create("stream", 1), []byte("the late event"), make(chan heldWrite)
	client := f.connect(pravega.Options{Dial: func(ctx context.Context, address string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
		return holdingConn{conn, event, held, new(atomic.Bool)}, err
	}})
	w, err := client.OpenEventWriter(f.ctx, name)
	require.NoError(t, err)
	require.NoError(t, w.Write(f.ctx, "", event))

	first := <-held
	defer first.socket.Close()
	first.outcome <- io.ErrClosedPipe
	second := <-held // The store has just said that the first has not arrived.
	defer second.socket.Close()
	first.send(t)
	require.NoError(t, store.ReadFull(f.ctx, f.reader(f.direct, name), make([]byte, 1), 0))
	require.NoError(t, f.direct.Seal(f.ctx, name))
	second.send(t)
	second.outcome <- nil

	require.NoError(t, w.Close(f.ctx))
	events, _ := f.readEvents(name, nil, 2)
	require.Equal(t, []string{string(event)}, events)
}

func TestLeaseLostWhileConnectingStopsTheAppend(t *testing.T) {
	f := plainFixture(t)
	name, address := f.create("stream", 1), strings.TrimPrefix(f.server.URI, "tcp://")
	var lost atomic.Bool
	dial := func(ctx context.Context, to string) (net.Conn, error) {
		if to != address {
			lost.Store(true)
		}
		return new(net.Dialer).DialContext(ctx, "tcp", to)
	}
	cluster, err := segment.NewCluster(controller.Config{Address: address, Dial: dial, ConnectTimeout: generous}, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	defer cluster.Close()

	err = cluster.Segment(name, 0).NewAppender().AppendAt(f.ctx, 0, []byte("stale"), func(context.Context) error {
		if lost.Load() {
			return store.ErrFenced
		}
		return nil
	})
	require.ErrorIs(t, err, store.ErrFenced)
	require.Empty(t, f.contents(name))
}
