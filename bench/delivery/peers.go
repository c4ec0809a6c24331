package main

import (
	"fmt"
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"reel/internal/reeltest"
	"reel/simulator"
)

// peer is a server that records the cameras.
type peer struct {
	*reeltest.Process
	name, token string
	playlist    func(camera int) string
	export      func(format string, begin time.Time, length time.Duration) string
}

// site is Reel and MediaMTX, which both record the same cameras.
type site struct {
	simulator *simulator.Server
	cameras   []string
	store     reeltest.Store
	peers     []peer
}

func startSite(t *testing.T, cameras int, query string, reelArgs ...string) *site {
	sim, err := simulator.Start(simulator.Config{Listen: "127.0.0.1:0"})
	require.NoError(t, err)
	t.Cleanup(func() { sim.Close() })
	s := &site{simulator: sim, store: reeltest.Folder(t)}
	for n := range cameras {
		s.cameras = append(s.cameras, fmt.Sprintf("%s?key_frame_interval_max=60&%s&camera=%d", sim.URL(), query, n))
	}
	s.peers = []peer{s.startReel(t, reelArgs), s.startMediaMTX(t)}
	for _, p := range s.peers {
		for n := range cameras {
			reeltest.Eventually(t, p.name+"'s playlist", func() bool {
				_, err := newClient(p.token).get(p.playlist(n), io.Discard)
				return err == nil
			})
		}
	}
	return s
}

func (s *site) startReel(t *testing.T, args []string) peer {
	a := reeltest.Serve(t, s.store, args...)
	for n, url := range s.cameras {
		a.Apply(t, reeltest.CameraManifest(s.store.Scope, fmt.Sprint("cam", n), url))
	}
	streams := a.URL + "/scopes/" + s.store.Scope + "/streams"
	return peer{
		Process: a.Process, name: "Reel", token: a.Token,
		playlist: func(camera int) string { return fmt.Sprintf("%s/cam%d/live.m3u8", streams, camera) },
		export: func(format string, begin time.Time, length time.Duration) string {
			return fmt.Sprintf("%s/cam0/export.mp4?format=%s&begin=%s&end=%s", streams, format, rfc3339(begin), rfc3339(begin.Add(length)))
		},
	}
}

func rfc3339(t time.Time) string { return t.UTC().Format(time.RFC3339Nano) }

func (s *site) startMediaMTX(t *testing.T) peer {
	hls, err := reeltest.FreeAddress()
	require.NoError(t, err)
	playback, err := reeltest.FreeAddress()
	require.NoError(t, err)
	paths := map[string]any{}
	for n, url := range s.cameras {
		paths[fmt.Sprint("cam", n)] = map[string]any{"source": url, "rtspTransport": "tcp", "record": true}
	}
	command, err := reeltest.MediaMTX(t.TempDir(), map[string]any{
		"hls": true, "hlsAddress": hls, "hlsAlwaysRemux": true, "playback": true, "playbackAddress": playback, "paths": paths,
	})
	require.NoError(t, err)
	return peer{
		Process: reeltest.Start(t, command), name: "MediaMTX",
		playlist: func(camera int) string { return fmt.Sprintf("http://%s/cam%d/index.m3u8", hls, camera) },
		export: func(format string, begin time.Time, length time.Duration) string {
			return fmt.Sprintf("http://%s/get?path=cam0&format=%s&start=%s&duration=%.0f", playback, format, rfc3339(begin), length.Seconds())
		},
	}
}
