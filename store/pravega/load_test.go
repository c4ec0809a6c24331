package pravega_test

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"reel/store"
)

// load keeps byte streams and an event stream busy, each with a reader that
// follows it and checks what arrives.
type load struct {
	*fixture
	group     errgroup.Group
	stopped   atomic.Bool
	streams   []*busyStream
	events    store.Name
	sent      int          // events
	delivered atomic.Int64 // events
}

type busyStream struct {
	name     store.Name
	writer   store.Writer
	followed atomic.Int64
}

const routingKeys = 5

func (f *fixture) startLoad(client store.Store, streams int, pause time.Duration) *load {
	l := &load{fixture: f, events: f.create("events", 3)}
	following, stopFollowing := context.WithCancel(f.ctx)
	f.Cleanup(stopFollowing)
	for seed := range streams {
		s := &busyStream{name: f.create(fmt.Sprint("bytes", seed), 1)}
		s.writer = f.writer(client, s.name)
		l.streams = append(l.streams, s)
		l.group.Go(func() error { return l.appendNoise(s.writer, seed, pause) })
		go s.follow(following, f.reader(client, s.name), seed)
	}
	writer, err := client.OpenEventWriter(f.ctx, l.events)
	require.NoError(f, err)
	reader, err := client.OpenEventReader(f.ctx, l.events, store.EventReadOptions{Follow: true})
	require.NoError(f, err)
	go func() { _ = checkEvents(following, reader, &l.delivered) }() // A failure stops the count.
	l.group.Go(func() error {
		for ; !l.stopped.Load(); l.sent++ {
			if err := writer.Write(f.ctx, fmt.Sprint(l.sent%routingKeys), fmt.Append(nil, l.sent)); err != nil {
				return err
			}
			time.Sleep(pause)
		}
		return writer.Close(f.ctx)
	})
	return l
}

func (l *load) appendNoise(w store.Writer, seed int, pause time.Duration) error {
	content, sizes, buffer := noise(seed), rand.New(noise(-seed)), make([]byte, 64<<10)
	for !l.stopped.Load() {
		piece := buffer[:1+sizes.IntN(1<<sizes.IntN(17))]
		_, _ = content.Read(piece) // never fails
		if err := w.Append(l.ctx, piece); err != nil {
			return err
		}
		time.Sleep(pause)
	}
	return w.Close(l.ctx)
}

// follow stops counting at the first error or wrong byte.
func (s *busyStream) follow(ctx context.Context, r store.Reader, seed int) {
	content, got, want := noise(seed), make([]byte, 1<<20), make([]byte, 1<<20)
	for {
		n, err := r.ReadAt(ctx, got, s.followed.Load())
		if _, _ = content.Read(want[:n]); err != nil || !bytes.Equal(got[:n], want[:n]) {
			return
		}
		s.followed.Add(int64(n))
	}
}

// checkEvents counts events that hold 0, 1, 2 and so on, for as long as each key's come once and in order.
func checkEvents(ctx context.Context, r store.EventReader, count *atomic.Int64) error {
	defer r.Close()
	for seen := [routingKeys]int{}; ; count.Add(1) {
		event, err := r.Next(ctx)
		if err != nil {
			return err
		}
		var n int
		if _, err := fmt.Sscan(string(event), &n); err != nil || n/routingKeys != seen[n%routingKeys] {
			return fmt.Errorf("event %q is out of turn", event)
		}
		seen[n%routingKeys]++
	}
}

// awaitProgress waits until something more has gone all the way through each stream.
func (l *load) awaitProgress() {
	for _, s := range l.streams {
		offset := s.writer.Durable()
		l.eventually("new bytes are read", func() bool { return s.followed.Load() > offset })
	}
	count := l.delivered.Load()
	l.eventually("new events are read", func() bool { return l.delivered.Load() > count })
}

// finish checks that what was stored, and what was followed, is exactly what was written.
func (l *load) finish() {
	l.stopped.Store(true)
	require.NoError(l, l.group.Wait())
	for seed, s := range l.streams {
		stored := l.contents(s.name)
		require.EqualValues(l, s.writer.Offset(), len(stored))
		require.True(l, bytes.Equal(randomBytes(seed, len(stored)), stored), "the bytes of %s", s.name)
		l.eventually("the follower has all bytes", func() bool { return s.followed.Load() == s.writer.Offset() })
	}
	require.EqualValues(l, l.sent, l.countEvents(l.events))
	l.eventually("the follower has all events", func() bool { return l.delivered.Load() == int64(l.sent) })
}
