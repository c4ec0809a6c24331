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
func (f Footage) Feed(t testing.TB, st store.Store, name store.Name, runs ...[2]int) *Feeder {
	ctx, stop := context.WithCancel(context.Background())
	writer, err := video.OpenWriter(ctx, st, name, video.WriterOptions{Indexing: &video.CameraIndexing})
	require.NoError(t, err)
	caughtUp, done := make(chan struct{}), make(chan error, 1)
	feeder := &Feeder{footage: f, writer: writer, notePresent: sync.OnceFunc(func() { close(caughtUp) }), outages: make(chan int)}
	go func() {
		defer feeder.notePresent()
		done <- feeder.feed(ctx, runs)
	}()
	t.Cleanup(func() {
		stop()
		if err := <-done; !errors.Is(err, context.Canceled) {
			require.NoError(t, err)
		}
		require.NoError(t, writer.Close(context.Background()))
	})
	<-caughtUp
	return feeder
}

// Feeder is the camera that Feed plays.
type Feeder struct {
	footage     Footage
	writer      *video.Writer
	notePresent func()
	outages     chan int
}

// Outage takes the camera away at its next key frame, for at least so long, and returns the frame with which it will be back.
func (f *Feeder) Outage(length time.Duration) (back int) {
	back = f.footage.Number(index.Now().Add(length + 2*time.Second))
	f.outages <- back
	return back
}

func (f *Feeder) feed(ctx context.Context, runs [][2]int) error {
	for _, run := range runs {
		for first := run[0]; first < run[1]; {
			var err error
			if first, err = f.feedRun(ctx, first, run[1]); err != nil {
				return err
			}
			if err := f.writer.EndRun(ctx); err != nil {
				return err
			}
		}
	}
	return f.writer.Flush(ctx)
}

// feedRun returns the frame to go on with.
func (f *Feeder) feedRun(ctx context.Context, first, end int) (int, error) {
	back := 0
	for buffer := range f.footage.Buffers(first, end) {
		if back != 0 && buffer.Key {
			return back, nil
		}
		if wait := buffer.Time.Sub(index.Now()); wait > 0 {
			if err := f.writer.Flush(ctx); err != nil {
				return 0, err
			}
			f.notePresent()
			select {
			case <-time.After(wait):
			case back = <-f.outages:
			case <-ctx.Done():
				return 0, ctx.Err()
			}
		}
		if err := f.writer.Write(context.WithoutCancel(ctx), buffer); err != nil {
			return 0, err
		}
	}
	return end, nil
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
