package pravega_test

import (
	"bytes"
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"pgregory.net/rapid"

	"reel/store"
)

func TestTwoHundredCamerasShareAFewSockets(t *testing.T) {
	f := plainFixture(t)
	client, network := f.proxied()
	var group errgroup.Group
	group.SetLimit(16)
	for i := range 200 * 3 {
		group.Go(func() error {
			name := store.Name{Scope: f.scope, Stream: fmt.Sprint("s", i)}
			if err := client.CreateStream(f.ctx, name, store.StreamConfig{}); err != nil {
				return err
			}
			w, err := client.OpenWriter(f.ctx, name)
			if err != nil {
				return err
			}
			r, err := client.OpenReader(f.ctx, name)
			if err != nil {
				return err
			}
			if err := w.Append(f.ctx, []byte("frame")); err != nil {
				return err
			}
			return store.ReadFull(f.ctx, r, make([]byte, 5), 0)
		})
	}
	require.NoError(t, group.Wait())
	require.LessOrEqual(t, network.sockets(), 12)

	sent, start := network.sent.Load(), time.Now()
	time.Sleep(time.Second)
	require.Less(t, float64(network.sent.Load()-sent)/time.Since(start).Seconds(), 2000.0, "bytes a second to keep 600 leases")
}

func TestReadsAheadOnlyWhenSequential(t *testing.T) {
	f := plainFixture(t)
	name, content := f.create("stream", 1), randomBytes(1, 8<<20)
	require.NoError(t, f.write(f.writer(f.direct, name), string(content)))
	client, network := f.proxied()
	r, record := f.reader(client, name), make([]byte, 20)

	received := network.received.Load()
	for offset := int64(4 << 20); offset > 100; offset /= 2 {
		require.NoError(t, store.ReadFull(f.ctx, r, record, offset))
	}
	require.Less(t, network.received.Load()-received, int64(4000), "a bisection takes little more than its records")

	sent := network.sent.Load()
	for offset := int64(0); offset < 6<<20; offset += int64(len(record)) {
		require.NoError(t, store.ReadFull(f.ctx, r, record, offset))
	}
	require.Less(t, network.sent.Load()-sent, int64(10_000), "a scan makes few requests")
}

func TestAbandonedTailReadsDoNotPileUp(t *testing.T) {
	f := plainFixture(t)
	client, network := f.proxied()
	name := f.create("stream", 1)
	readers := []store.Reader{f.reader(client, name), f.reader(client, name)}
	sent := network.sent.Load()
	for i := range 200 {
		_, err := readers[i%2].ReadAt(f.within(time.Millisecond), make([]byte, 1), 0)
		require.ErrorIs(t, err, context.DeadlineExceeded)
	}
	require.Less(t, network.sent.Load()-sent, int64(1000))
	require.NoError(t, f.write(f.writer(f.direct, name), "x"))
	require.NoError(t, store.ReadFull(f.ctx, readers[0], make([]byte, 1), 0))
}

func TestAnyPatternOfReadsGetsTheStoredBytes(t *testing.T) {
	f := plainFixture(t)
	name, content := f.create("stream", 1), randomBytes(2, 16<<20)
	w := f.writer(f.direct, name)
	require.NoError(t, w.Append(f.ctx, content[:8<<20]))
	require.NoError(t, f.write(w, string(content[8<<20:])))
	r, buffer := f.reader(f.direct, name), make([]byte, 3<<20)
	rapid.Check(t, func(t *rapid.T) {
		offset := rapid.IntRange(0, len(content)-1).Draw(t, "start")
		for range rapid.IntRange(1, 12).Draw(t, "reads") {
			got := buffer[:min(len(content)-offset, rapid.IntRange(1, len(buffer)).Draw(t, "size"))]
			require.NoError(t, store.ReadFull(f.ctx, r, got, int64(offset)))
			require.True(t, bytes.Equal(content[offset:offset+len(got)], got))
			jump := rapid.SampledFrom([]int{0, 0, 0, 0, 0, -1, 1, -70_000, 70_000, 1 << 20}).Draw(t, "jump")
			offset = (offset + len(got) + jump + len(content)) % len(content)
		}
	})
}

func TestStreamMadeAgainByAnotherClientIsFound(t *testing.T) {
	f := plainFixture(t)
	name, other := f.create("stream", 1), f.server.Open(t)
	require.NoError(t, f.write(f.writer(f.direct, name), "first"))
	require.NoError(t, other.DeleteStream(f.ctx, name))
	require.NoError(t, other.CreateStream(f.ctx, name, store.StreamConfig{}))
	owned, err := f.direct.Owned(f.ctx, name)
	require.NoError(t, err)
	require.False(t, owned)
	require.NoError(t, f.write(f.writer(other, name), "second"))
	require.Equal(t, "second", string(f.contents(name)))
}

func TestStreamOfSeveralSegmentsSealsButIsNoByteStream(t *testing.T) {
	f := plainFixture(t)
	name := f.create("wide", 2)
	_, err := f.direct.OpenWriter(f.ctx, name)
	require.ErrorIs(t, err, store.ErrInvalid)
	require.NoError(t, f.direct.Seal(f.ctx, name))
	_, err = f.direct.OpenEventWriter(f.ctx, name)
	require.ErrorIs(t, err, store.ErrSealed)
	require.Zero(t, f.countEvents(name))
}
