package reeltest

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"reel/index"
	"reel/store"
	"reel/video"
)

// Feed plays the part of a camera and its recorder until the test ends: it writes each
// run's frames when their time has come, so those of the past at once.
func (f Footage) Feed(t testing.TB, st store.Store, name store.Name, runs ...[2]int) {
	ctx, stop := context.WithCancel(context.Background())
	writer, err := video.OpenWriter(ctx, st, name, video.WriterOptions{Indexing: &video.CameraIndexing})
	require.NoError(t, err)
	caughtUp, done := make(chan struct{}), make(chan error, 1)
	notePresent := sync.OnceFunc(func() { close(caughtUp) })
	go func() {
		defer notePresent()
		done <- f.feed(ctx, writer, runs, notePresent)
	}()
	t.Cleanup(func() {
		stop()
		if err := <-done; !errors.Is(err, context.Canceled) {
			require.NoError(t, err)
		}
		require.NoError(t, writer.Close(context.Background()))
	})
	<-caughtUp
}

func (f Footage) feed(ctx context.Context, writer *video.Writer, runs [][2]int, notePresent func()) error {
	for _, run := range runs {
		for buffer := range f.Buffers(run[0], run[1]) {
			if wait := buffer.Time.Sub(index.Now()); wait > 0 {
				if err := writer.Flush(ctx); err != nil {
					return err
				}
				notePresent()
				select {
				case <-time.After(wait):
				case <-ctx.Done():
					return ctx.Err()
				}
			}
			if err := writer.Write(context.WithoutCancel(ctx), buffer); err != nil {
				return err
			}
		}
		if err := writer.EndRun(ctx); err != nil {
			return err
		}
	}
	return writer.Flush(ctx)
}

// Crashing is a store whose writers can be made to lose all further appends, as if their process had died.
type Crashing struct {
	store.Store
	// Dead is set before such a writer is closed.
	Dead bool
}

type crashingWriter struct {
	store.Writer
	of *Crashing
}

// OpenWriter implements store.Store.
func (c *Crashing) OpenWriter(ctx context.Context, name store.Name) (store.Writer, error) {
	writer, err := c.Store.OpenWriter(ctx, name)
	if err != nil {
		return nil, err
	}
	return crashingWriter{writer, c}, nil
}

func (w crashingWriter) Append(ctx context.Context, parts ...[]byte) error {
	if w.of.Dead {
		return nil
	}
	return w.Writer.Append(ctx, parts...)
}

// RecordAndCrash appends frames first to end-1, and no closing record.
func (f Footage) RecordAndCrash(ctx context.Context, st store.Store, name store.Name, first, end int) error {
	crashing := &Crashing{Store: st}
	writer, err := video.OpenWriter(ctx, crashing, name, video.WriterOptions{Indexing: &video.CameraIndexing})
	if err != nil {
		return err
	}
	err = f.Write(ctx, writer, first, end)
	crashing.Dead = true
	return errors.Join(err, writer.Close(ctx))
}
