package demo

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"reel/index"
	"reel/internal/footage"
	"reel/simulator"
	"reel/store"
	"reel/store/connect"
)

const (
	historyLength = 5 * time.Minute
	// Each camera had an outage, the first of them from outageStart on.
	outageStart, outageLength, outageSpacing = 90 * time.Second, 25 * time.Second, 40 * time.Second
)

// recordHistory stores what each camera would have sent since it was switched on, so that there is a past to seek in.
func recordHistory(ctx context.Context, storeURI string, simulated *simulator.Server) error {
	st, err := connect.Open(ctx, storeURI, connect.Options{})
	if err != nil {
		return err
	}
	var group errgroup.Group
	for number, name := range cameras {
		group.Go(func() error {
			start, err := simulated.CaptureTime(cameraURL(simulated, number), 0)
			if err != nil {
				return err
			}
			past, outage := footage.Footage{Epoch: index.FromUTC(start), Width: width, Height: height, FPS: fps, GOP: fps}, outageStart+time.Duration(number)*outageSpacing
			frame := func(elapsed time.Duration) int { return int(elapsed * fps / time.Second) }
			return past.Record(ctx, st, store.Name{Scope: scope, Stream: name}, [2]int{0, frame(outage)}, [2]int{frame(outage + outageLength), frame(time.Since(start))})
		})
	}
	return errors.Join(group.Wait(), st.Close())
}
