package main

import (
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"reel/internal/reeltest"
	"reel/simulator"
)

// peer is a server that records cameras.
type peer struct {
	*reeltest.Process
	name, token string
	// folder holds its video.
	folder   string
	playlist func(camera int) string
	export   func(format string, begin time.Time, length time.Duration) string
}

// job is what both peers are asked to do.
type job struct {
	cameras []string
	// live has MediaMTX keep HLS ready for every camera. Reel needs no such mode: it serves what it has stored.
	live bool
	// settings are further ones for MediaMTX.
	settings map[string]any
	// public has Reel ask for no token, as MediaMTX never does.
	public bool
}

// starters have the order of a pair.
var starters = [2]func(*testing.T, job) peer{
	func(t *testing.T, j job) peer { return startReel(t, j, reeltest.Folder(t)) },
	func(t *testing.T, j job) peer { return startMediaMTX(t, j, t.TempDir()) },
}

func simulate(t *testing.T, config simulator.Config) *simulator.Server {
	if config.Listen == "" {
		config.Listen = "127.0.0.1:0"
	}
	server, err := simulator.Start(config)
	require.NoError(t, err)
	t.Cleanup(func() { server.Close() })
	return server
}

func cameraURLs(base, query string, count int) (urls []string) {
	for n := range count {
		urls = append(urls, fmt.Sprintf("%s?%s&camera=%d", base, query, n))
	}
	return urls
}

// startWatchable returns both peers once they serve every camera live.
func startWatchable(t *testing.T, j job) (peers [2]peer) {
	j.live = true
	for i, start := range starters {
		peers[i] = start(t, j)
	}
	for _, p := range peers {
		for n := range j.cameras {
			reeltest.Eventually(t, p.name+"'s playlist", func() bool {
				_, err := reeltest.NewDownloader(p.token).Copy(io.Discard, p.playlist(n))
				return err == nil
			})
		}
	}
	return peers
}

func startReel(t *testing.T, j job, st reeltest.Store) peer {
	a := reeltest.Serve(t, st, fmt.Sprint("--public-read=", j.public))
	var manifests strings.Builder
	for n, url := range j.cameras {
		manifests.WriteString(reeltest.CameraManifest(st.Scope, fmt.Sprint("cam", n), url))
	}
	if manifests.Len() > 0 {
		a.Apply(t, manifests.String())
	}
	streams := a.URL + "/scopes/" + st.Scope + "/streams"
	return peer{
		Process: a.Process, name: "Reel", token: a.Token, folder: st.Folder,
		playlist: func(camera int) string { return fmt.Sprintf("%s/cam%d/live.m3u8", streams, camera) },
		export: func(format string, begin time.Time, length time.Duration) string {
			return fmt.Sprintf("%s/cam0/export.mp4?format=%s&begin=%s&end=%s", streams, format, rfc3339(begin), rfc3339(begin.Add(length)))
		},
	}
}

func rfc3339(t time.Time) string { return t.UTC().Format(time.RFC3339Nano) }

// startMediaMTX leaves recording at its defaults: fMP4, in parts of a second and files of an hour.
func startMediaMTX(t *testing.T, j job, folder string) peer {
	hls, err := reeltest.FreeAddress()
	require.NoError(t, err)
	playback, err := reeltest.FreeAddress()
	require.NoError(t, err)
	paths := map[string]any{"cam0": nil}
	for n, url := range j.cameras {
		paths[fmt.Sprint("cam", n)] = map[string]any{"source": url}
	}
	settings := map[string]any{
		"logLevel": "warn", "hls": j.live, "hlsAddress": hls, "hlsAlwaysRemux": true, "playback": true, "playbackAddress": playback,
		"paths": paths, "pathDefaults": map[string]any{"rtspTransport": "tcp", "record": true, "recordDeleteAfter": "0s"},
	}
	maps.Copy(settings, j.settings)
	command, err := reeltest.MediaMTX(folder, settings)
	require.NoError(t, err)
	return peer{
		Process: reeltest.Start(t, command), name: "MediaMTX", folder: filepath.Join(folder, "recordings"),
		playlist: func(camera int) string { return fmt.Sprintf("http://%s/cam%d/index.m3u8", hls, camera) },
		export: func(format string, begin time.Time, length time.Duration) string {
			return fmt.Sprintf("http://%s/get?path=cam0&format=%s&start=%s&duration=%.0f", playback, format, rfc3339(begin), length.Seconds())
		},
	}
}

func (p peer) usage(t *testing.T) reeltest.Usage {
	used, err := p.Usage()
	require.NoError(t, err)
	return used
}

func (p peer) storedBytes() (total int64) {
	// Files come and go meanwhile.
	_ = filepath.Walk(p.folder, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			total += info.Size()
		}
		return nil
	})
	return total
}
