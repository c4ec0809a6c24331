package main

import (
	"context"
	"fmt"
	"io"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"reel/internal/reeltest"
)

const (
	cameras, viewers = 4, 200
	segmentLength    = 2 * time.Second
	// Whole segments fit a measurement, so that it does not depend on its phase.
	measureFor                 = 3 * segmentLength
	viewerRounds, exportRounds = 3, 21
)

// serving records 1080p at 4 Mbit/s, has it watched live, and then exports the first minute.
func serving(t *testing.T) {
	s := startSite(t, cameras, "width=1920&height=1080&target_rate_kilobytes_per_sec=500")
	began := time.Now()
	s.liveCost(t)
	time.Sleep(time.Until(began.Add(time.Minute + segmentLength)))
	s.exportRate(t, began)
	exportMemory(t)
}

func usage(t *testing.T, p *reeltest.Process) reeltest.Usage {
	used, err := p.Usage()
	require.NoError(t, err)
	return used
}

func (s *site) liveCost(t *testing.T) {
	idle := map[string]time.Duration{}
	for _, p := range s.peers {
		idle[p.name] = -usage(t, p.Process).CPU
	}
	time.Sleep(measureFor)
	for _, p := range s.peers {
		idle[p.name] += usage(t, p.Process).CPU
	}
	fmt.Printf("\n| %d viewers of %d cameras | CPU s/GB | MB/s | Requests/s | Resident MB |\n|---|---|---|---|---|\n", viewers, cameras)
	for _, mode := range []string{"LL-HLS", "plain HLS"} {
		costs, rows := map[string][]float64{}, map[string]string{}
		for range viewerRounds {
			for _, p := range s.peers {
				cpu, bytes, requests := watched(t, p, mode == "LL-HLS")
				costs[p.name] = append(costs[p.name], (cpu-idle[p.name]).Seconds()/(bytes/1e9))
				rows[p.name] = fmt.Sprintf("%.0f | %.0f | %d", bytes/1e6/measureFor.Seconds(), requests/measureFor.Seconds(), usage(t, p.Process).ResidentBytes/1e6)
			}
		}
		for _, p := range s.peers {
			fmt.Printf("| %s, %s | %.2f %.2f | %s |\n", p.name, mode, median(costs[p.name]), costs[p.name], rows[p.name])
		}
	}
}

func watched(t *testing.T, p peer, lowLatency bool) (cpu time.Duration, bytes, requests float64) {
	var all audience
	var group errgroup.Group
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	for n := range viewers {
		address, err := url.Parse(p.playlist(n % cameras))
		require.NoError(t, err)
		v := &viewer{client: newClient(p.token), audience: &all, url: address, lowLatency: lowLatency}
		group.Go(func() error { return v.watch(ctx) })
	}
	time.Sleep(segmentLength)
	if !lowLatency {
		time.Sleep(segmentLength)
	}
	before := usage(t, p.Process).CPU
	all.bytes.Store(0)
	all.requests.Store(0)
	time.Sleep(measureFor)
	cpu, bytes, requests = usage(t, p.Process).CPU-before, float64(all.bytes.Load()), float64(all.requests.Load())
	stop()
	require.NoError(t, group.Wait())
	return cpu, bytes, requests
}

// exportRate starts at the start of MediaMTX's file, where it is at its best.
func (s *site) exportRate(t *testing.T, begin time.Time) {
	fmt.Println("\n| Export of one minute over HTTP | MB/s |\n|---|---|")
	for _, format := range []string{"mp4", "fmp4"} {
		rates := map[string][]float64{}
		for range exportRounds {
			for _, p := range s.peers {
				c := newClient(p.token)
				size, took := c.timed(t, p.export(format, begin, time.Minute))
				require.Greater(t, size, int64(29e6))
				rates[p.name] = append(rates[p.name], float64(size)/1e6/took.Seconds())
				c.CloseIdleConnections()
			}
		}
		for _, p := range s.peers {
			fmt.Printf("| %s, %s | %.0f |\n", p.name, format, median(rates[p.name]))
		}
	}
}

func exportMemory(t *testing.T) {
	st, footage := reeltest.Folder(t), reeltest.Footage{Epoch: 1e18, FrameBytes: frameBytes}
	require.NoError(t, footage.Record(t.Context(), st, st.Name("hour"), [2]int{0, 3600 * 30}))
	fmt.Println("\n| Reel's export as mp4 | MB/s | Resident MB before | At most |\n|---|---|---|---|")
	for _, length := range []time.Duration{time.Minute, time.Hour} {
		a := reeltest.Serve(t, st)
		before, began := usage(t, a.Process).ResidentBytes, time.Now()
		var size int64
		var download errgroup.Group
		done := make(chan struct{})
		download.Go(func() (err error) {
			defer close(done)
			size, err = newClient(a.Token).get(fmt.Sprintf("%s/scopes/%s/streams/hour/export.mp4?end=%s", a.URL, st.Scope, footage.Epoch.Add(length)), io.Discard)
			return err
		})
		most := before
		for finished := false; !finished; most = max(most, usage(t, a.Process).ResidentBytes) {
			select {
			case <-done:
				finished = true
			case <-time.After(20 * time.Millisecond):
			}
		}
		require.NoError(t, download.Wait())
		fmt.Printf("| %s | %.0f | %d | %d |\n", length, float64(size)/1e6/time.Since(began).Seconds(), before/1e6, most/1e6)
		a.Stop(t)
	}
}
