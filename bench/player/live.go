package main

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"reel/internal/reeltest"
	"reel/internal/reeltest/browser"
	"reel/simulator"
)

const (
	picture = ".tile video"
	// The player starts a little behind and then closes up.
	settleTime = 3 * time.Second
)

// measureLive times every frame from its capture by the simulator to its presentation by Chromium.
func measureLive(t *testing.T, st reeltest.Store, row func(string, []time.Duration)) {
	camera, err := simulator.Start(simulator.Config{Listen: "127.0.0.1:0"})
	require.NoError(t, err)
	defer camera.Close()
	server := reeltest.Serve(t, st)
	page := browser.Open(t, server.SignInURL(t))
	for number, format := range []struct{ name, query string }{
		{"640x360, 15 fps", "?width=640&height=360&fps=15&target_rate_kilobytes_per_sec=60"},
		{"1080p, 30 fps, 4 Mbit/s", "?width=1920&height=1080&key_frame_interval_max=60&target_rate_kilobytes_per_sec=500"},
	} {
		stream, url := fmt.Sprint("camera", number), camera.URL()+format.query
		server.Record(t, st.Scope, stream, url)
		page.Go(fmt.Sprintf("%s/player?scope=%s&stream=%s", server.URL, st.Scope, stream))
		page.AwaitElement(".tile[data-state=live]")
		time.Sleep(settleTime)
		trace := page.Trace(picture)
		time.Sleep(*watchTime)
		var delays []time.Duration
		for _, shown := range trace() {
			captured, err := camera.CaptureTime(url, shown.Number)
			require.NoError(t, err)
			delays = append(delays, shown.At().Sub(captured))
		}
		require.NotEmpty(t, delays)
		row(format.name, delays)
	}
}
