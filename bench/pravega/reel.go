package main

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"fmt"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"reel/store"
)

// reelClient runs workloads in this process, step for step as JavaClient.java does.
type reelClient struct {
	store   store.Store
	writers []store.Writer
}

func streamName(scope string, i int) store.Name {
	return store.Name{Scope: scope, Stream: fmt.Sprint("s", i)}
}

func newReelClient(ctx context.Context, s store.Store) (*reelClient, error) {
	c := &reelClient{store: s}
	for i := range maxStreams {
		writer, err := s.OpenWriter(ctx, streamName(reelScope, i))
		if err != nil {
			return nil, err
		}
		c.writers = append(c.writers, writer)
	}
	return c, nil
}

func (c *reelClient) run(w workload) (result, error) {
	group, ctx := errgroup.WithContext(context.Background())
	readers := make([]store.Reader, w.streams)
	for i := range readers {
		reader, err := c.store.OpenReader(ctx, streamName(reelScope, i))
		if err != nil {
			return result{}, err
		}
		defer reader.Close()
		readers[i] = reader
	}
	delays := make([][]time.Duration, w.streams)
	cpu, start := processCPU(), time.Now()
	for i, writer := range c.writers[:w.streams] {
		from := writer.Offset()
		if w.read {
			from -= int64(w.frames) * frameSize
		} else {
			phase := w.interval * time.Duration(i) / time.Duration(w.streams)
			group.Go(func() error { return appendFrames(ctx, writer, w, start, phase) })
		}
		if w.read || w.interval > 0 {
			group.Go(func() (err error) {
				delays[i], err = readFrames(ctx, readers[i], from, w, start)
				return err
			})
		}
	}
	err := group.Wait()
	return result{Elapsed: time.Since(start), CPU: processCPU() - cpu, Delays: slices.Concat(delays...)}, err
}

// appendFrames starts each frame with its number and the time of its append.
func appendFrames(ctx context.Context, writer store.Writer, w workload, start time.Time, phase time.Duration) error {
	frame := make([]byte, frameSize)
	rand.Read(frame)
	for n := range w.frames {
		if w.interval > 0 {
			time.Sleep(time.Until(start.Add(phase + time.Duration(n+1)*w.interval)))
		}
		binary.BigEndian.PutUint64(frame, uint64(n))
		binary.BigEndian.PutUint64(frame[8:], uint64(time.Since(start)))
		err := writer.Append(ctx, frame)
		if err == nil && w.flush {
			err = writer.Flush(ctx)
		}
		if err != nil {
			return err
		}
	}
	return writer.Flush(ctx)
}

func readFrames(ctx context.Context, reader store.Reader, from int64, w workload, start time.Time) (delays []time.Duration, err error) {
	frame := make([]byte, frameSize)
	for n := range w.frames {
		if err := store.ReadFull(ctx, reader, frame, from+int64(n)*frameSize); err != nil {
			return nil, err
		}
		if got := binary.BigEndian.Uint64(frame); got != uint64(n) {
			return nil, fmt.Errorf("read frame %d in place of %d", got, n)
		}
		if w.interval > 0 {
			delays = append(delays, time.Since(start)-time.Duration(binary.BigEndian.Uint64(frame[8:])))
		}
	}
	return delays, nil
}

func processCPU() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // cannot fail with these arguments
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
