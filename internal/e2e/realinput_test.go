package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"reel/internal/reeltest"
)

// foreignCamera is MediaMTX, fed a looping clip by ffmpeg, behind Digest authentication.
type foreignCamera struct {
	address, clip  string
	server, feeder *reeltest.Process
}

func (c *foreignCamera) start(t *testing.T) {
	command, err := reeltest.MediaMTX(t.TempDir(), map[string]any{
		"rtsp": true, "rtspAddress": c.address, "rtspAuthMethods": []string{"digest"}, "paths": map[string]any{"cam": nil},
		"authInternalUsers": []any{map[string]any{
			"user": "viewer", "pass": "ex@mple#1", "permissions": []any{map[string]any{"action": "read"}, map[string]any{"action": "publish"}},
		}},
	})
	require.NoError(t, err)
	c.server = reeltest.Start(t, command)
	c.server.Await(t, `\[RTSP\] listener opened`)
	c.feeder = reeltest.Start(t, reeltest.FFmpeg(t, "-re", "-stream_loop", "-1", "-i", c.clip, "-c", "copy",
		"-f", "rtsp", "-rtsp_transport", "tcp", "rtsp://viewer:ex%40mple%231@"+c.address+"/cam"))
}

const foreignManifest = `
apiVersion: v1
kind: Secret
type: kubernetes.io/basic-auth
metadata: {name: login, namespace: %[1]s}
stringData: {username: viewer, password: "ex@mple#1"}
---
apiVersion: gstreamer.dellemc.com/v1alpha1
kind: CameraRecorderPipeline
metadata: {name: gate, namespace: %[1]s}
spec:
  camera: {url: "rtsp://%[2]s/cam", secret: login}
`

func TestFootageFromAnotherServerAcrossAnOutage(t *testing.T) {
	for name, c := range map[string]struct {
		encoding string
		perRun   int
	}{
		"BFrames": {"testsrc2=s=640x360:r=30:d=10 -c:v libx264 -g 30", 90},
		"OneFPS":  {"testsrc2=s=640x360:r=1:d=60 -c:v libx264 -g 5 -bf 0", 7},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			address, err := reeltest.FreeAddress()
			require.NoError(t, err)
			camera := &foreignCamera{address: address, clip: reeltest.Clip(t, "-f lavfi -i "+c.encoding)}
			st, manifest := reeltest.Folder(t), filepath.Join(t.TempDir(), "gate.yaml")
			require.NoError(t, os.WriteFile(manifest, fmt.Appendf(nil, foreignManifest, st.Scope, address), 0o600))
			appliance := reeltest.Serve(t, st, "-f", manifest)
			for run := 1; run <= 2; run++ {
				camera.start(t)
				awaitFrames(t, st, "gate", len(stamps(t, st, "gate"))+c.perRun)
				camera.server.Kill()
				camera.feeder.Kill()
				appliance.AwaitState(t, st.Scope, "cameras", "gate", "camera-error")
				time.Sleep(time.Duration(2-run) * 7 * time.Second)
			}
			stored := len(stamps(t, st, "gate"))

			path := filepath.Join(t.TempDir(), "clip.mp4")
			reeltest.Output(t, reeltest.Reel(t, st.Env, "export", st.Name("gate").String(), "-o", path))
			exported, source := reeltest.Pictures(t, path), reeltest.Pictures(t, camera.clip)
			require.Len(t, exported, stored)
			breaks := 0
			for i, hash := range exported {
				require.Contains(t, source, hash, "picture %d is not the source's", i)
				if i > 0 && hash != source[(slices.Index(source, exported[i-1])+1)%len(source)] {
					breaks++
				}
			}
			// Besides the outage, each run may end on a picture whose B-frames never came.
			require.LessOrEqual(t, breaks, 5)

			played := reeltest.Pictures(t, "-headers", "Authorization: Bearer "+appliance.Token+"\r\n", finishedPlaylist(t, appliance, st))
			blueAt := slices.IndexFunc(played, func(hash string) bool { return !slices.Contains(source, hash) })
			require.Positive(t, blueAt)
			blue := played[blueAt]
			require.Equal(t, slices.Concat(exported[:blueAt], slices.Repeat([]string{blue}, len(played)-stored), exported[blueAt:]), played)
		})
	}
}
