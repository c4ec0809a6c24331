package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"reel/index"
	"reel/internal/reeltest"
	"reel/store"
	"reel/store/local"
	"reel/video"
)

// flushLag finds how long a frame can be stored yet not durable, which is what a power cut takes.
func flushLag(t *testing.T) {
	const writers, flushTime = 200, 10 * time.Millisecond
	var disk sync.Mutex
	st, err := local.Open(t.TempDir(), local.Options{Intercept: func(op local.Op, _ string, do func() error) error {
		if op == local.OpSync || op == local.OpSyncAll {
			disk.Lock()
			defer disk.Unlock()
			time.Sleep(flushTime)
		}
		return do()
	}})
	require.NoError(t, err)
	defer st.Close()
	lags := make([]time.Duration, writers)
	var group errgroup.Group
	for i := range writers {
		group.Go(func() (err error) {
			lags[i], err = worstLag(t.Context(), st, store.Name{Scope: "bench", Stream: fmt.Sprint("camera", i)})
			return err
		})
	}
	require.NoError(t, group.Wait())
	fmt.Printf("\nVideo at risk from a power cut, %d cameras, %s more per flush, one at a time: worst %.2f s (target 2 s: %s)\n",
		writers, flushTime, slices.Max(lags).Seconds(), reeltest.Verdict(slices.Max(lags) <= 2*time.Second))
}

func worstLag(ctx context.Context, st store.Store, name store.Name) (lag time.Duration, err error) {
	w, err := video.OpenWriter(ctx, st, name, video.WriterOptions{})
	if err != nil {
		return 0, err
	}
	type written struct {
		end int64
		at  time.Time
	}
	var atRisk []written
	payload := make([]byte, frameBytes)
	for frame, ticks := 0, time.Tick(time.Second/30); frame < 300 && err == nil; frame++ {
		<-ticks
		err = w.Write(ctx, video.Buffer{Time: index.Now(), Key: frame%60 == 0, Payload: payload})
		atRisk = append(atRisk, written{w.Offset(), time.Now()})
		lag = max(lag, time.Since(atRisk[0].at))
		atRisk = slices.DeleteFunc(atRisk, func(f written) bool { return f.end <= w.Durable() })
	}
	return lag, errors.Join(err, w.Close(ctx))
}
