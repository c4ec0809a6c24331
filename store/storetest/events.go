package storetest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"reel/store"
)

var eventTests = map[string]func(*testing.T, *fixture){
	"EventFraming": func(t *testing.T, f *fixture) {
		w := f.eventWriter(f.store)
		require.ErrorIs(t, w.Write(f.ctx, "", make([]byte, store.MaxEventSize+1)), store.ErrTooLarge)
		require.NoError(t, w.Write(f.ctx, "key", []byte("hi")))
		require.NoError(t, w.Write(f.ctx, "key", nil))
		require.NoError(t, w.Sync(f.ctx))
		require.Equal(t, "\x00\x00\x00\x00\x00\x00\x00\x02hi\x00\x00\x00\x00\x00\x00\x00\x00", f.contents())
		require.Equal(t, []string{"hi", ""}, f.drain(f.eventReader(store.EventReadOptions{})))
	},

	"ManyWritersKeepEachKeyInOrder": testManyEventWriters,

	"FollowingEvents": func(t *testing.T, f *fixture) {
		w, r := f.eventWriter(f.store), f.eventReader(store.EventReadOptions{Follow: true})
		ctx, cancel := context.WithTimeout(f.ctx, 100*time.Millisecond)
		defer cancel()
		_, err := r.Next(ctx)
		require.ErrorIs(t, err, context.DeadlineExceeded)

		require.NoError(t, w.Write(f.ctx, "", []byte("first")))
		event, err := r.Next(f.ctx)
		require.NoError(t, err)
		require.Equal(t, "first", string(event))

		require.NoError(t, w.Write(f.ctx, "", []byte("last")))
		require.NoError(t, w.Sync(f.ctx))
		require.NoError(t, f.store.Seal(f.ctx, f.name))
		require.Equal(t, []string{"last"}, f.drain(r))
		require.ErrorIs(t, errors.Join(w.Write(f.ctx, "", []byte("late")), w.Sync(f.ctx)), store.ErrSealed)
	},

	"RawBytesAreNotEvents": func(t *testing.T, f *fixture) {
		require.NoError(t, f.write(f.writer(), "this is not an event"))
		_, err := f.eventReader(store.EventReadOptions{}).Next(f.ctx)
		require.ErrorIs(t, err, store.ErrCorrupt)
	},
}

func testManyEventWriters(t *testing.T, f *fixture) {
	const keys, perKey = 6, 200
	f.name = f.sibling("wide")
	require.NoError(t, f.store.CreateStream(f.ctx, f.name, store.StreamConfig{Segments: 3}))
	writers := []store.EventWriter{f.eventWriter(f.store), f.eventWriter(f.store), f.eventWriter(f.other)}
	var group errgroup.Group
	for key := range keys {
		w := writers[key%len(writers)]
		group.Go(func() error {
			for i := range perKey {
				if err := w.Write(f.ctx, fmt.Sprint("camera", key), fmt.Appendf(nil, "%d %d %s", key, i, strings.Repeat("x", i*7))); err != nil {
					return err
				}
			}
			return w.Sync(f.ctx)
		})
	}
	require.NoError(t, group.Wait())

	// Half through one reader, and the rest through another that resumes from it.
	first := f.eventReader(store.EventReadOptions{})
	var events []string
	for range keys * perKey / 2 {
		event, err := first.Next(f.ctx)
		require.NoError(t, err)
		events = append(events, string(event))
	}
	events = append(events, f.drain(f.eventReader(store.EventReadOptions{From: first.Position()}))...)
	require.Len(t, events, keys*perKey)
	var next [keys]int
	for _, event := range events {
		key := int(event[0] - '0')
		require.Equal(t, fmt.Sprintf("%d %d %s", key, next[key], strings.Repeat("x", next[key]*7)), event)
		next[key]++
	}
}

func (f *fixture) eventWriter(client store.Store) store.EventWriter {
	w, err := client.OpenEventWriter(f.ctx, f.name)
	require.NoError(f.t, err)
	f.t.Cleanup(func() { _ = w.Close(f.ctx) }) // some tests break their writer on purpose
	return w
}

func (f *fixture) eventReader(options store.EventReadOptions) store.EventReader {
	r, err := f.other.OpenEventReader(f.ctx, f.name, options)
	require.NoError(f.t, err)
	f.t.Cleanup(func() { require.NoError(f.t, r.Close()) })
	return r
}

func (f *fixture) drain(r store.EventReader) (events []string) {
	for {
		event, err := r.Next(f.ctx)
		if errors.Is(err, io.EOF) {
			return events
		}
		require.NoError(f.t, err)
		events = append(events, string(event))
	}
}
