package pravega_test

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"reel/store"
	"reel/store/pravega"
	"reel/store/pravega/pravegatest"
)

func (f *fixture) countEvents(name store.Name) int64 {
	reader, err := f.direct.OpenEventReader(f.ctx, name, store.EventReadOptions{})
	require.NoError(f, err)
	var count atomic.Int64
	require.ErrorIs(f, checkEvents(f.ctx, reader, &count), io.EOF)
	return count.Load()
}

func TestRandomCutsLoseAndRepeatNothing(t *testing.T) {
	f := plainFixture(t)
	client, network := f.proxied()
	load, random := f.startLoad(client, 4, time.Millisecond), rand.New(noise(1))
	for round := range 100 {
		load.awaitProgress()
		// Half of the time, appends arrive but their acknowledgements are lost.
		network.deaf.Store(round%2 == 0)
		time.Sleep(time.Duration(random.IntN(8000)) * time.Microsecond)
		network.cut(func() bool { return round%2 == 0 || random.IntN(4) > 0 })
		if network.deaf.Swap(false) {
			network.cut(all)
		}
	}
	load.finish()
}

func TestSegmentStoreKilledAndTokensExpiring(t *testing.T) {
	t.Parallel()
	const tokenLife = 5 * time.Second
	cluster := pravegatest.StartCluster(t, "--token-seconds", fmt.Sprint(tokenLife.Seconds()))
	f := newFixture(t, cluster.Server)
	var dials atomic.Int64
	client := f.connect(pravega.Options{Dial: func(ctx context.Context, address string) (net.Conn, error) {
		dials.Add(1)
		return new(net.Dialer).DialContext(ctx, "tcp", address)
	}})
	idleName := f.create("idle", 1)
	idle, idleReader := f.writer(client, idleName), f.reader(client, idleName)
	load := f.startLoad(client, 4, 10*time.Millisecond)
	load.awaitProgress()

	before := dials.Load()
	f.eventually("the store hangs up on expired tokens twice", func() bool { return dials.Load() >= before+2 })
	load.awaitProgress()

	cluster.KillSegmentStore(t)
	_, err := client.OpenReader(f.ctx, idleName)
	require.ErrorIs(t, err, store.ErrUnavailable)
	require.ErrorContains(t, err, "127.0.0.1:")
	time.Sleep(tokenLife) // so that every token, and the lease, has run out
	cluster.RestartSegmentStore(t)
	load.awaitProgress()

	_, err = f.server.Open(t).OpenWriter(f.ctx, idleName)
	require.ErrorIs(t, err, store.ErrOwned)
	require.NoError(t, f.write(idle, "still mine"))
	got := make([]byte, 10)
	require.NoError(t, store.ReadFull(f.ctx, idleReader, got, 0))
	require.Equal(t, "still mine", string(got))
	load.finish()
}

func TestOutageHoldsWritersAndTailReadsButFailsTheRest(t *testing.T) {
	f := plainFixture(t)
	client, network := f.proxied()
	name := f.create("stream", 1)
	w := f.writer(client, name)
	require.NoError(t, f.write(w, "a"))
	r := f.reader(client, name)
	followed := make(chan error, 1)
	go func() { followed <- store.ReadFull(f.ctx, r, make([]byte, 1), 1) }()
	history := f.reader(client, name)

	network.setClosed(true)
	block, accepted := randomBytes(1, 100_000), []byte("a")
	for w.Append(f.within(200*time.Millisecond), block) == nil {
		accepted = append(accepted, block...)
		require.Less(t, len(accepted), 8<<20, "the queue is bounded")
	}
	err := w.Flush(f.within(time.Second))
	require.ErrorIs(t, err, context.DeadlineExceeded)
	_, err = history.ReadAt(f.ctx, make([]byte, 1), 0)
	require.ErrorIs(t, err, store.ErrUnavailable)
	require.ErrorContains(t, err, "connection refused")
	require.ErrorContains(t, w.Flush(f.within(time.Second)), "store unavailable", "a wait that ends says what it was for")
	require.EqualValues(t, 1, w.Durable())

	network.setClosed(false)
	require.NoError(t, w.Close(f.ctx))
	require.NoError(t, <-followed)
	require.True(t, string(accepted) == string(f.contents(name)))
}

func TestSilentConnectionIsReplaced(t *testing.T) {
	f := plainFixture(t)
	client, network := f.proxied()
	name := f.create("stream", 1)
	w := f.writer(client, name)
	network.deaf.Store(true)
	require.NoError(t, w.Append(f.ctx, []byte("once")))
	_, err := client.OpenReader(f.ctx, name)
	require.ErrorIs(t, err, store.ErrUnavailable)
	require.ErrorContains(t, err, "stopped answering")
	network.deaf.Store(false)
	require.NoError(t, w.Close(f.ctx))
	require.Equal(t, "once", string(f.contents(name)))
}

func TestLostReplyIsNotCalledAConflict(t *testing.T) {
	f := plainFixture(t)
	client, network := f.proxied()
	name, key := store.Name{Scope: f.scope, Stream: "table"}, []byte("key")
	table, err := client.OpenTable(f.ctx, name)
	require.NoError(t, err)
	versions, err := table.Put(f.ctx, store.Entry{Key: key, Value: []byte("old"), Version: store.Absent})
	require.NoError(t, err)
	witness, err := f.direct.OpenTable(f.ctx, name)
	require.NoError(t, err)

	network.deaf.Store(true)
	outcome := make(chan error, 1)
	go func() {
		_, err := table.Put(f.ctx, store.Entry{Key: key, Value: []byte("new"), Version: versions[0]})
		outcome <- err
	}()
	f.eventually("the change is stored", func() bool {
		entry, _ := witness.Get(f.ctx, key)
		return string(entry.Value) == "new"
	})
	network.cut(all)
	network.deaf.Store(false)
	err = <-outcome
	require.ErrorIs(t, err, store.ErrUnavailable)
	require.NotErrorIs(t, err, store.ErrConflict)
}

func TestUnreachableServerIsNamed(t *testing.T) {
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	address := listener.Addr().String()
	require.NoError(t, listener.Close())
	ctx, name := t.Context(), store.Name{Scope: "a", Stream: "b"}
	client, err := pravega.Open(ctx, address, pravega.Options{Getenv: func(string) string { return "" }})
	require.NoError(t, err, "opening needs no server")
	defer client.Close()

	var group errgroup.Group
	for _, call := range []func() (any, error){
		func() (any, error) { return client.Scopes(ctx) },
		func() (any, error) { return nil, client.CreateStream(ctx, name, store.StreamConfig{}) },
		func() (any, error) { return client.Owned(ctx, name) },
		func() (any, error) { return client.OpenWriter(ctx, name) },
		func() (any, error) { return client.OpenReader(ctx, name) },
		func() (any, error) { return client.OpenTable(ctx, name) },
		func() (any, error) { return client.OpenEventWriter(ctx, name) },
		func() (any, error) { return client.OpenEventReader(ctx, name, store.EventReadOptions{Follow: true}) },
	} {
		group.Go(func() error {
			_, err := call()
			assert.ErrorIs(t, err, store.ErrUnavailable)
			assert.ErrorContains(t, err, address)
			assert.ErrorContains(t, err, "connection refused")
			return nil
		})
	}
	require.NoError(t, group.Wait())
}

func TestWriterFailsOnceItsStoreIsClosed(t *testing.T) {
	f := plainFixture(t)
	client := f.connect(pravega.Options{})
	w := f.writer(client, f.create("stream", 1))
	require.NoError(t, client.Close())
	require.ErrorContains(t, f.write(w, "late"), "the store is closed")
}
