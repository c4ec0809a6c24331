package main

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"reel/internal/reeltest"
	"reel/internal/reeltest/hlspage"
)

const latencyRounds, picturesPerRound = 3, 180

// latency is from a frame's capture to its display by hls.js at its defaults.
func latency(t *testing.T) {
	s := startSite(t, 1, "width=640&height=360", "--public-read")
	rounds := map[string][]time.Duration{}
	for range latencyRounds {
		for _, p := range s.peers {
			t.Run(p.name, func(t *testing.T) { rounds[p.name] = append(rounds[p.name], s.watch(t, p)) })
		}
	}
	fmt.Println("\n| Camera to screen, LL-HLS with hls.js | Median | Range of page loads |\n|---|---|---|")
	for _, p := range s.peers {
		delays := rounds[p.name]
		fmt.Printf("| %s | %.2f s | %.2f to %.2f s |\n", p.name, median(delays).Seconds(), slices.Min(delays).Seconds(), slices.Max(delays).Seconds())
	}
}

func (s *site) watch(t *testing.T, p peer) time.Duration {
	page := hlspage.Play(t, p.playlist(0), false)
	reeltest.Eventually(t, "pictures", func() bool {
		time.Sleep(time.Second)
		return len(page.Pictures()) > picturesPerRound
	})
	var delays []time.Duration
	for _, picture := range page.Pictures()[picturesPerRound/2:] {
		require.GreaterOrEqual(t, picture.Number, 0)
		captured, err := s.simulator.CaptureTime(s.cameras[0], uint32(picture.Number))
		require.NoError(t, err)
		delays = append(delays, picture.At.Sub(captured))
	}
	return median(delays)
}
