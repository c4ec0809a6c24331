// Package storetest is the conformance suite that every store must pass.
package storetest

import (
	"context"
	"crypto/rand"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"reel/store"
)

// Opener opens another client of one and the same store, as a second process
// would. The suite closes it.
type Opener func(t *testing.T) store.Store

// Run runs the suite. Each test works in a scope of its own.
func Run(t *testing.T, open Opener) {
	groups := []map[string]func(*testing.T, *fixture){catalogTests, byteStreamTests, eventTests, tableTests}
	for _, tests := range groups {
		for name, test := range tests {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				test(t, newFixture(t, open))
			})
		}
	}
}

// fixture is a fresh scope with one stream, and two clients.
type fixture struct {
	t            *testing.T
	ctx          context.Context
	store, other store.Store
	name         store.Name
}

func newFixture(t *testing.T, open Opener) *fixture {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	t.Cleanup(cancel)
	f := &fixture{t: t, ctx: ctx, store: open(t), other: open(t), name: store.Name{Scope: "s" + rand.Text(), Stream: "stream"}}
	t.Cleanup(func() {
		require.NoError(t, f.store.Close())
		require.NoError(t, f.other.Close())
	})
	require.NoError(t, f.store.CreateScope(ctx, f.name.Scope))
	require.NoError(t, f.store.CreateStream(ctx, f.name, store.StreamConfig{}))
	return f
}

func (f *fixture) sibling(stream string) store.Name {
	return store.Name{Scope: f.name.Scope, Stream: stream}
}

func (f *fixture) writer() store.Writer {
	w, err := f.store.OpenWriter(f.ctx, f.name)
	require.NoError(f.t, err)
	f.t.Cleanup(func() { _ = w.Close(f.ctx) }) // some tests break their writer on purpose
	return w
}

func (f *fixture) reader() store.Reader {
	r, err := f.other.OpenReader(f.ctx, f.name)
	require.NoError(f.t, err)
	f.t.Cleanup(func() { require.NoError(f.t, r.Close()) })
	return r
}

// write appends text and waits until it is visible.
func (f *fixture) write(w store.Writer, text string) error {
	if err := w.Append(f.ctx, []byte(text)); err != nil {
		return err
	}
	return w.Flush(f.ctx)
}

func (f *fixture) info() store.Info {
	info, err := f.reader().Info(f.ctx)
	require.NoError(f.t, err)
	return info
}

func (f *fixture) contents() string {
	info := f.info()
	all := make([]byte, info.Tail-info.Head)
	require.NoError(f.t, store.ReadFull(f.ctx, f.reader(), all, info.Head))
	return string(all)
}

type readResult struct {
	text string
	err  error
}

// startRead begins a read at offset, and checks that it is still waiting a moment later.
func (f *fixture) startRead(ctx context.Context, r store.Reader, offset int64) <-chan readResult {
	done := make(chan readResult, 1)
	go func() {
		buffer := make([]byte, 100)
		n, err := r.ReadAt(ctx, buffer, offset)
		done <- readResult{string(buffer[:n]), err}
	}()
	select {
	case result := <-done:
		require.Failf(f.t, "a read at the tail did not wait", "%+v", result)
	case <-time.After(100 * time.Millisecond):
	}
	return done
}
