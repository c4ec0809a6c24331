package server_test

import (
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reel/internal/api"
	"reel/internal/reeltest"
	"reel/recorder"
	"reel/simulator"
	"reel/store"
)

func TestACamerasLifeOnTheCommandLine(t *testing.T) {
	t.Parallel()
	reeltest.OnBothStores(t, func(t *testing.T, st reeltest.Store) {
		simulated := simulate(t, simulator.Config{Password: cameraPassword})
		address, err := url.Parse(simulated.URL())
		require.NoError(t, err)
		a, scope := reeltest.Serve(t, st), "--namespace="+st.Scope
		camera := func(policy string) string {
			return fmt.Sprintf(`---
apiVersion: gstreamer.dellemc.com/v1alpha1
kind: CameraRecorderPipeline
metadata: {name: gate}
spec:
  camera: {address: 127.0.0.1, port: %q, path: /cam/realmonitor, subPath: "/cam/realmonitor?width=160&height=90", secret: login}
  pravega: {stream: front, retentionPolicy: {%s}}
  env: [{name: PRAVEGA_VIDEO_LOG, value: debug}]
  state: Running
`, address.Port(), policy)
		}

		assert.Contains(t, reel(t, a, camera(""), "apply", "-f", "-", scope), "gate created")
		assert.Contains(t, a.AwaitState(t, st.Scope, "cameras", "gate", "config-error"), `no secret "login"`)
		reel(t, a, secretManifest(st.Scope, "login", "mistyped"), "apply", "-f", "-")
		a.AwaitState(t, st.Scope, "cameras", "gate", "camera-error")
		// A store that is slow to create the streams is told of first.
		reeltest.Eventually(t, "the reason", func() bool {
			return strings.Contains(reel(t, a, "", "get", "cameras", scope), "wrong user name or password")
		})
		reel(t, a, secretManifest(st.Scope, "login", cameraPassword), "apply", "-f", "-")
		a.AwaitState(t, st.Scope, "cameras", "gate", "recording")
		assert.Contains(t, reel(t, a, "", "logs", "camera/gate", scope), "level=DEBUG")
		assert.NotContains(t, a.Stderr(), "level=DEBUG")

		shown := reel(t, a, "", "get", "secrets", "-o", "yaml", scope) + reel(t, a, "", "get", "camera", "gate", "-o", "yaml", scope)
		assert.Equal(t, 2, strings.Count(reel(t, a, shown, "apply", "-f", "-"), "unchanged"))
		assert.Contains(t, refused(t, a, "", "delete", "secret/login", scope), "is in use by camera")

		assert.Contains(t, reel(t, a, camera("retentionPolicyType: days, retentionDays: 0.00001"), "apply", "-f", "-", scope), "configured")
		awaitRecording(t, a, st.Scope, "gate", func(s recorder.Status) bool { return s.Frames > 30 })
		reel(t, a, camera("retentionPolicyType: days, retentionDays: 0.00002"), "apply", "-f", "-", scope)
		reeltest.Eventually(t, "a cut", func() bool {
			return strings.Contains(reel(t, a, "", "logs", "camera/gate", scope), "retention removed")
		})
		ledger, err := simulated.Ledger(simulated.URL())
		require.NoError(t, err)
		assert.Equal(t, 1, ledger.Sessions, "a change of retention must not interrupt the recording")

		reel(t, a, "", "stop", "camera", "gate", scope)
		a.AwaitState(t, st.Scope, "cameras", "gate", "stopped")
		reel(t, a, "", "start", "camera/gate", scope)
		a.AwaitState(t, st.Scope, "cameras", "gate", "recording")
		reel(t, a, shown, "delete", "-f", "-")
		assert.Equal(t, "[]\n", reel(t, a, "", "get", "--json", "-A"))
		assert.Contains(t, refused(t, a, "", "get", "camera/gate", scope), "not found")
		for _, stream := range []string{"front", "front-sub"} {
			assert.Contains(t, a.Do(t, http.MethodGet, "/scopes/"+st.Scope+"/streams/"+stream+"/m3u8", "").Body, "#EXTINF")
		}

		audit := reel(t, a, "", "audit", scope)
		assert.Regexp(t, `(?s)deleted secret login.*deleted camera gate.*started camera gate.*stopped camera gate.*created camera gate`, audit)
		a.Stop(t)
		assert.NotContains(t, shown+audit+a.Stdout()+a.Stderr(), cameraPassword)
	})
}

func TestABadChangeChangesNothing(t *testing.T) {
	t.Parallel()
	st := reeltest.Folder(t)
	a, nowhere := reeltest.Serve(t, st), "rtsp://"+closedPort(t)+"/"
	a.Apply(t, reeltest.CameraManifest("yard", "gate", nowhere, "subPath: small"))
	good := reeltest.CameraManifest("yard", "good", nowhere)
	for bad, want := range map[string]string{
		reeltest.CameraManifest("yard", "other", nowhere) + "  pravega: {stream: gate}":           "bad.yaml:6: camera other: spec.pravega.stream: camera yard/gate already writes stream yard/gate",
		reeltest.CameraManifest("yard", "gate-sub", nowhere):                                      "already writes stream yard/gate-sub",
		pipelineManifest("dock", "copy", "gst-launch-1.0 fakesrc ! pravegasink stream=yard/good"): "already writes stream yard/good",
		reeltest.CameraManifest("yard", "other", nowhere, "sekret: a"):                            "bad.yaml:5: camera other: spec.camera.sekret: is not a known field",
		reeltest.CameraManifest("yard-system", "other", nowhere):                                  "holds Reel's own data",
	} {
		folder := t.TempDir()
		require.NoError(t, os.WriteFile(filepath.Join(folder, "a.yaml"), []byte(good), 0o600))
		require.NoError(t, os.WriteFile(filepath.Join(folder, "bad.yaml"), []byte(bad), 0o600))
		assert.Contains(t, refused(t, a, "", "apply", "-f", folder), want)
	}
	assert.Contains(t, reel(t, a, good, "apply", "--dry-run", "-f", "-"), "created (dry run)")
	assert.Equal(t, http.StatusRequestEntityTooLarge, a.Do(t, http.MethodPost, "/api/v1/apply", strings.Repeat("#", 5<<20+1)).Status)
	var cameras []api.Resource
	a.JSON(t, http.MethodGet, "/api/v1/cameras", "", &cameras)
	assert.Len(t, cameras, 1)

	a.Apply(t, reeltest.CameraManifest("yard", "spare", nowhere)+"  pravega: {stream: gate}\n  state: Stopped")
	assert.Contains(t, refused(t, a, "", "start", "camera/spare", "-n", "yard"), "already writes stream yard/gate")
	assert.Contains(t, refused(t, a, "kind: Nonsense", "serve", "--listen", "127.0.0.1:0", "-f", "-"), "stdin:1: kind")
}

func TestTwoHundredCameras(t *testing.T) {
	t.Parallel()
	reeltest.OnBothStores(t, func(t *testing.T, st reeltest.Store) {
		count := 200
		if _, isFolder := st.Store.(store.Volume); !isFolder {
			count = 20 // Pravega is slow to create the streams of 200; bench/fleet does that
		}
		simulated := simulate(t, simulator.Config{})
		cameraURL := func(i int) string {
			return fmt.Sprintf("%s?camera=%d&fps=1&key_frame_interval_max=1", simulated.URL(), i)
		}
		var file strings.Builder
		for i := range count {
			file.WriteString(reeltest.CameraManifest(st.Scope, fmt.Sprint("c", i), cameraURL(i)))
		}
		awaitAll := func(a *reeltest.Appliance) {
			for i := range count {
				a.AwaitState(t, st.Scope, "cameras", fmt.Sprint("c", i), "recording")
			}
		}
		// A camera that a busy machine starves may reconnect, but logs this only when it is started.
		starts := func(a *reeltest.Appliance) int { return strings.Count(a.Stderr(), "msg=connecting") }

		a := reeltest.Serve(t, st)
		assert.Equal(t, count, strings.Count(reel(t, a, file.String(), "apply", "-f", "-"), "created"))
		awaitAll(a)
		edited := strings.Replace(file.String(), cameraURL(7), cameraURL(7)+"&width=160&height=90", 1)
		assert.Equal(t, count-1, strings.Count(reel(t, a, edited, "apply", "-f", "-"), "unchanged"))
		awaitRecording(t, a, st.Scope, "c7", func(s recorder.Status) bool { return s.Width == 160 && s.State == recorder.Recording })
		a.Stop(t)
		assert.Equal(t, count+1, starts(a))
		for _, neighbour := range []string{"c6", "c8"} {
			numbers := storedNumbers(t, st, st.Name(neighbour))
			assert.EqualValues(t, len(numbers)-1, numbers[len(numbers)-1]-numbers[0], "%s has a gap", neighbour)
		}

		a = a.Again(t)
		awaitAll(a)
		assert.Equal(t, 160, statusOf(t, a, st.Scope, "cameras", "c7").Recordings[0].Width)
		a.Stop(t)
	})
}

func TestTheFirstStartMakesATokenAndNothingOnDiskHasAPassword(t *testing.T) {
	t.Parallel()
	data, simulated := t.TempDir(), simulate(t, simulator.Config{Password: cameraPassword})
	env, file := []string{"XDG_DATA_HOME=" + data, "REEL_RTSP_LISTEN=off"}, filepath.Join(t.TempDir(), "cameras.yaml")
	inURL := strings.Replace(simulated.URL(), "//", "//user:"+cameraPassword+"@", 1)
	require.NoError(t, os.WriteFile(file, []byte(secretManifest("default", "login", cameraPassword)+reeltest.CameraManifest("default", "gate", inURL)), 0o600))
	server := reeltest.Start(t, reeltest.Reel(t, env, "serve", "--listen", "127.0.0.1:0", "-f", file, "--log-format", "json"))
	tokenFile := server.Await(t, `admin token in (\S+),`)[1]
	info, err := os.Stat(tokenFile)
	require.NoError(t, err)
	assert.EqualValues(t, 0o600, info.Mode().Perm())

	server.Await(t, `"msg":"recording","camera":"default/gate"`)
	shown := reeltest.Output(t, reeltest.Reel(t, env, "get", "-o", "yaml"))
	assert.Contains(t, shown, "user:xxxxx@")
	assert.Contains(t, reeltest.Run(t, reeltest.Reel(t, env, "get", "--server", "http://"+closedPort(t))).Stderr(), "no token for that server")
	server.Stop(t)
	token, err := os.ReadFile(tokenFile)
	require.NoError(t, err)
	assert.NotContains(t, server.Stdout()+server.Stderr(), strings.TrimSpace(string(token)))
	assert.NotContains(t, shown+server.Stderr(), cameraPassword)
	require.NoError(t, filepath.WalkDir(data, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		assert.False(t, strings.Contains(string(content), cameraPassword), path)
		return err
	}))

	require.NoError(t, os.Remove(filepath.Join(data, "reel", "secret.key")))
	reeltest.Start(t, reeltest.Reel(t, env, "serve", "--listen", "127.0.0.1:0")).Await(t, `2 resources \(camera/default/gate, secret/default/login\) were stored under another key`)
}
