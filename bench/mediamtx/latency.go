package main

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"reel/internal/reeltest"
	"reel/internal/reeltest/hlspage"
	"reel/simulator"
)

const latencyRounds, picturesPerRound = 3, 180

// latency is from a frame's capture to its display by hls.js at its defaults.
func latency(t *testing.T) {
	camera := simulate(t, simulator.Config{KeyFrameIntervalMax: 60})
	urls := cameraURLs(camera.URL(), "width=640&height=360", 1)
	peers := startWatchable(t, job{cameras: urls, public: true})
	var delays samples
	for range latencyRounds {
		for i, p := range peers {
			t.Run(p.name, func(t *testing.T) { delays.add(i, delay(t, p, camera, urls[0]).Seconds()) })
		}
	}
	medians := delays.medians()
	less("Camera to screen over LL-HLS: seconds (at most 1.5: "+reeltest.Verdict(medians[0] <= 1.5)+")", medians, 0)
}

func delay(t *testing.T, p peer, camera *simulator.Server, url string) time.Duration {
	page := hlspage.Play(t, p.playlist(0), false)
	reeltest.Eventually(t, "pictures", func() bool {
		time.Sleep(time.Second)
		return len(page.Pictures()) > picturesPerRound
	})
	var delays []time.Duration
	for _, picture := range page.Pictures()[picturesPerRound/2:] {
		require.GreaterOrEqual(t, picture.Number, 0)
		captured, err := camera.CaptureTime(url, uint32(picture.Number))
		require.NoError(t, err)
		delays = append(delays, picture.At.Sub(captured))
	}
	return reeltest.Median(delays)
}
