package main

import (
	"fmt"
	"math/rand/v2"
	"net/url"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"reel/index"
	"reel/internal/catalog"
	"reel/internal/reeltest"
	"reel/simulator"
)

// kill compares the moment of SIGKILL with the end of each camera's recording.
func kill(t *testing.T) {
	camera := simulate(t, simulator.Config{TargetRateKilobytesPerSec: 500, KeyFrameIntervalMax: 15})
	var losses []float64
	for range 10 {
		st := reeltest.Folder(t)
		recorder := startReel(t, job{cameras: cameraURLs(camera.URL(), "", 16)}, st)
		time.Sleep(1500*time.Millisecond + rand.N(time.Second))
		killed := index.Now()
		recorder.Kill()
		summaries, err := catalog.List(t.Context(), st, st.Scope)
		require.NoError(t, err)
		for _, summary := range summaries {
			losses = append(losses, killed.Sub(summary.End).Seconds())
		}
	}
	fmt.Printf("Video missing after kill -9, %d recordings: median %.3f s, worst %.3f s (target 0.2 s: %s)\n",
		len(losses), reeltest.Median(losses), slices.Max(losses), reeltest.Verdict(slices.Max(losses) <= 0.2))
}

// resume times, from the return of four cameras, each recorder's last new session. The
// wait for a key frame, which is the camera's, comes on top.
func resume(t *testing.T) {
	for _, outage := range []time.Duration{200 * time.Millisecond, 2 * time.Second, 6 * time.Second} {
		var delays pair
		for peer := range starters {
			t.Run("", func(t *testing.T) { delays[peer] = resumeOnce(t, peer, outage).Seconds() })
		}
		less(fmt.Sprintf("Seconds until a camera plays again, after an outage of %s", outage), delays, 2)
	}
}

func resumeOnce(t *testing.T, peer int, outage time.Duration) time.Duration {
	camera := simulate(t, simulator.Config{})
	urls := cameraURLs(camera.URL(), "", 4)
	playing := func() bool {
		return !slices.ContainsFunc(urls, func(address string) bool {
			ledger, _ := camera.Ledger(address) // a camera that nobody has asked for has none
			return ledger.FramesSent == 0
		})
	}
	starters[peer](t, job{cameras: urls})
	reeltest.Eventually(t, "the cameras", playing)
	time.Sleep(2 * time.Second)
	require.NoError(t, camera.Close())
	time.Sleep(outage)
	address, err := url.Parse(urls[0])
	require.NoError(t, err)
	camera = simulate(t, simulator.Config{Listen: address.Host})
	back := time.Now()
	reeltest.Eventually(t, "the cameras' return", playing)
	return time.Since(back)
}
