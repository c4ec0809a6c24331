package main

import (
	"context"
	"fmt"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"reel/internal/reeltest"
	"reel/simulator"
)

const (
	watchedCameras = 4
	segmentLength  = 2 * time.Second
	// Whole segments fit a measurement, so that it does not depend on its phase.
	measureFor   = 3 * segmentLength
	exportRounds = 21
)

// serving records 1080p at 4 Mbit/s, has it watched live, and then exports the first minute.
func serving(t *testing.T) {
	camera := simulate(t, simulator.Config{KeyFrameIntervalMax: 60, TargetRateKilobytesPerSec: 500})
	peers := startWatchable(t, job{cameras: cameraURLs(camera.URL(), "width=1920&height=1080", watchedCameras)})
	began := time.Now()
	idle := idleCost(t, peers)
	for _, crowd := range []struct {
		viewers, rounds int
		lowLatency      bool
		target          float64
	}{{200, 5, true, 2}, {200, 5, false, 2}, {1000, 1, true, 0}, {1, 1, true, 0}} {
		var costs, memory samples
		for range crowd.rounds {
			for i, p := range peers {
				cpu, bytes := watched(t, p, crowd.viewers, crowd.lowLatency)
				costs.add(i, (cpu-idle[i]).Seconds()/(bytes/1e9))
				memory.add(i, float64(p.usage(t).ResidentBytes)/1e6)
			}
		}
		fmt.Printf("Rounds: Reel %.2f, MediaMTX %.2f\n", costs[0], costs[1])
		mode := map[bool]string{true: "LL-HLS", false: "whole segments"}[crowd.lowLatency]
		less(fmt.Sprintf("%d viewers, %s: CPU seconds per GB", crowd.viewers, mode), costs.medians(), crowd.target)
		less("The same: resident MB", memory.medians(), 0)
	}
	exportRate(t, peers, began)
}

// idleCost is that of recording, and of keeping the cameras' playlists ready.
func idleCost(t *testing.T, peers [2]peer) (idle [2]time.Duration) {
	for i, p := range peers {
		idle[i] = -p.usage(t).CPU
	}
	time.Sleep(measureFor)
	for i, p := range peers {
		idle[i] += p.usage(t).CPU
	}
	return idle
}

func watched(t *testing.T, p peer, viewers int, lowLatency bool) (cpu time.Duration, bytes float64) {
	var all audience
	var group errgroup.Group
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	for n := range viewers {
		address, err := url.Parse(p.playlist(n % watchedCameras))
		require.NoError(t, err)
		v := &viewer{Downloader: reeltest.NewDownloader(p.token), audience: &all, url: address, lowLatency: lowLatency}
		group.Go(func() error { return v.watch(ctx) })
	}
	time.Sleep(segmentLength)
	if !lowLatency {
		time.Sleep(segmentLength)
	}
	before := p.usage(t).CPU
	all.bytes.Store(0)
	time.Sleep(measureFor)
	cpu, bytes = p.usage(t).CPU-before, float64(all.bytes.Load())
	stop()
	require.NoError(t, group.Wait())
	return cpu, bytes
}

// exportRate starts at the start of MediaMTX's file, where it is at its best.
func exportRate(t *testing.T, peers [2]peer, begin time.Time) {
	for _, format := range []string{"mp4", "fmp4"} {
		var rates samples
		for range exportRounds {
			for i, p := range peers {
				client := reeltest.NewDownloader(p.token)
				size, took := client.Timed(t, p.export(format, begin, time.Minute))
				require.Greater(t, size, int64(29e6))
				rates.add(i, float64(size)/1e6/took.Seconds())
				client.CloseIdleConnections()
			}
		}
		more("Export of a minute as "+format+": MB/s", rates.medians(), 2)
	}
}
