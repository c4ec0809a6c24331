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
	watchedCameras, bytesPerSecond = 4, 500_000
	segmentLength                  = 2 * time.Second
	// Whole segments fit a measurement, so that it does not depend on its phase.
	measureFor = 3 * segmentLength
)

// crowd is some live viewers of 1080p at 4 Mbit/s.
type crowd struct {
	how             string
	viewers, rounds int
	lowLatency      bool
	// settings are MediaMTX's.
	settings map[string]any
	target   float64
}

func serving(t *testing.T) {
	for _, c := range []crowd{
		{"LL-HLS", 200, 5, true, nil, 2},
		{"LL-HLS, with parts of 0.4 s in both", 200, 3, true, map[string]any{"hlsPartDuration": "400ms"}, 2},
		{"whole segments", 200, 3, false, map[string]any{"hlsVariant": "fmp4"}, 2},
		{"LL-HLS", 1000, 1, true, nil, 0},
		{"LL-HLS", 1, 1, true, nil, 0},
	} {
		t.Run(fmt.Sprint(c.viewers, " ", c.how), c.compare)
	}
}

func (c crowd) compare(t *testing.T) {
	camera := simulate(t, simulator.Config{KeyFrameIntervalMax: 60, TargetRateKilobytesPerSec: bytesPerSecond / 1000})
	peers := startWatchable(t, job{cameras: cameraURLs(camera.URL(), "width=1920&height=1080", min(c.viewers, watchedCameras)), settings: c.settings})
	idle := idleCost(t, peers)
	var costs, memory samples
	for range c.rounds {
		for i, p := range peers {
			cpu, bytes := watched(t, p, c.viewers, c.lowLatency)
			costs.add(i, (cpu-idle[i]).Seconds()/(bytes/1e9))
			memory.add(i, float64(p.usage(t).ResidentBytes)/1e6)
			if share := bytes / measureFor.Seconds() / bytesPerSecond / float64(c.viewers); share < 0.9 {
				fmt.Printf("%s's viewers got only %.0f%% of the video\n", p.name, 100*share)
			}
		}
	}
	fmt.Printf("Rounds: Reel %.2f, MediaMTX %.2f\n", costs[0], costs[1])
	less(fmt.Sprintf("Viewers: %d, %s: CPU seconds per GB", c.viewers, c.how), costs.medians(), c.target)
	less("The same: resident MB", memory.medians(), 0)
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
