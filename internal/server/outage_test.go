package server_test

import (
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reel/internal/reeltest"
	"reel/internal/webhook"
	"reel/recorder"
	"reel/simulator"
	"reel/store/connect"
	"reel/store/pravega/pravegatest"
)

func isBuffering(s recorder.Status) bool {
	return s.State == recorder.StoreError && s.BufferedBytes > 5000
}

// assertNothingLost wants the first usable frames of one of the camera's sessions, which had to wait in the buffer.
func assertNothingLost(t *testing.T, stored []uint32, simulated *simulator.Server, session, frames int) {
	ledger, err := simulated.Ledger(simulated.URL())
	require.NoError(t, err)
	for _, sent := range ledger.Frames {
		if sent.Session == session && sent.Decodable && frames > 0 {
			frames--
			assert.Contains(t, stored, sent.Number)
		}
	}
	assert.Zero(t, frames)
}

func TestAVolumeThatIsNotMountedIsWaitedFor(t *testing.T) {
	t.Parallel()
	st, simulated := reeltest.Folder(t), simulate(t, simulator.Config{})
	folder, _, err := connect.Folder(strings.TrimPrefix(st.Env[0], "PRAVEGA_CONTROLLER_URI="))
	require.NoError(t, err)
	a := reeltest.Serve(t, st)
	a.Record(t, st.Scope, "gate", simulated.URL())
	a.Stop(t)

	away := filepath.Join(t.TempDir(), "volume")
	require.NoError(t, os.Rename(folder, away))
	require.NoError(t, os.Mkdir(folder, 0o700))
	a = a.Again(t)
	assert.Contains(t, awaitRecording(t, a, st.Scope, "gate", isBuffering).Reason, "is its volume mounted?")
	assert.Contains(t, a.Do(t, http.MethodGet, "/api/v1/status", "").Body, "to start afresh")
	assert.Equal(t, "OK", reeltest.Send(t, http.MethodGet, a.URL+"/ishealthy", "").Body)
	assert.Equal(t, http.StatusServiceUnavailable, a.Do(t, http.MethodPost, "/api/v1/scopes/yard/cameras/gate/stop", "").Status)

	require.NoError(t, os.Remove(folder), "something was written to the mount point")
	require.NoError(t, os.Rename(away, folder))
	a.AwaitState(t, st.Scope, "cameras", "gate", "recording")
	a.Stop(t)
	assertNothingLost(t, storedNumbers(t, st, st.Name("gate")), simulated, 2, 5)

	require.NoError(t, os.RemoveAll(folder))
	require.NoError(t, os.RemoveAll(a.Await(t, `stop Reel and delete (\S+)\)`)[1]))
	a = a.Again(t)
	assert.Equal(t, "[]", a.Do(t, http.MethodGet, "/api/v1/cameras", "").Body)
	a.Record(t, st.Scope, "new", simulated.URL())
}

func TestAnOutdatedLocalCopyCutsNothing(t *testing.T) {
	t.Parallel()
	st, address := reeltest.Folder(t), closedPort(t)
	folder, _, err := connect.Folder(strings.TrimPrefix(st.Env[0], "PRAVEGA_CONTROLLER_URI="))
	require.NoError(t, err)
	state, camera := t.TempDir(), reeltest.CameraManifest(st.Scope, "gate", "rtsp://"+address+"/cam/realmonitor")
	a := reeltest.Serve(t, st, "--state-dir", state)
	a.Apply(t, camera+"  pravega: {retentionPolicy: {retentionPolicyType: days, retentionDays: 0.001}}")
	copies, err := filepath.Glob(filepath.Join(state, "stores", "*", "resources.json"))
	require.NoError(t, err)
	require.Len(t, copies, 1)
	outdated, err := os.ReadFile(copies[0])
	require.NoError(t, err)
	a.Apply(t, camera)
	a.Stop(t)
	past(t, st, st.Name("gate"))
	recorded := storedNumbers(t, st, st.Name("gate"))

	away := filepath.Join(t.TempDir(), "volume")
	require.NoError(t, os.WriteFile(copies[0], outdated, 0o600))
	require.NoError(t, os.Rename(folder, away))
	simulate(t, simulator.Config{Listen: address})
	a = a.Again(t, "--state-dir", state)
	awaitRecording(t, a, st.Scope, "gate", isBuffering)
	require.NoError(t, os.Rename(away, folder))
	a.Stop(t) // this stores the buffer, and makes the pass that is owed
	stored := storedNumbers(t, st, st.Name("gate"))
	require.Greater(t, len(stored), len(recorded))
	assert.Equal(t, recorded, stored[:len(recorded)])
}

// relay forwards to target once it has been opened, and hangs up until then.
func relay(t *testing.T, target string) (address string, open *atomic.Bool) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	open = new(atomic.Bool)
	forward := func(client net.Conn) {
		defer client.Close()
		if !open.Load() {
			return
		}
		if server, err := net.Dial("tcp", target); err == nil {
			defer server.Close()
			go io.Copy(server, client) //nolint:errcheck // either side's end ends both
			_, _ = io.Copy(client, server)
		}
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go forward(client)
		}
	}()
	return listener.Addr().String(), open
}

func TestCamerasAreBufferedUntilPravegaComes(t *testing.T) {
	t.Parallel()
	pravega, simulated := pravegatest.Plain(t), simulate(t, simulator.Config{})
	st := reeltest.Pravega(t, pravega)
	address, open := relay(t, strings.TrimPrefix(pravega.URI, "tcp://"))
	file := filepath.Join(t.TempDir(), "gate.yaml")
	require.NoError(t, os.WriteFile(file, []byte(reeltest.CameraManifest(st.Scope, "gate", simulated.URL())), 0o600))

	a := reeltest.Serve(t, st, "--store", "tcp://"+address, "-f", file)
	awaitRecording(t, a, st.Scope, "gate", isBuffering)
	assert.Contains(t, a.Do(t, http.MethodGet, "/metrics", "").Body, "reel_store_up 0")
	open.Store(true)
	a.AwaitState(t, st.Scope, "cameras", "gate", "recording")
	a.Await(t, "the store is back")
	assert.Contains(t, reel(t, a, "", "apply", "-f", file), "unchanged")
	a.Stop(t)
	assertNothingLost(t, storedNumbers(t, st, st.Name("gate")), simulated, 1, 5)
}

// listenForWebhooks fails its first delivery, which must be made again.
func listenForWebhooks(t *testing.T) (url string, await func(event string) webhook.Event) {
	var (
		mutex    sync.Mutex
		events   []webhook.Event
		answered atomic.Bool
	)
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var event webhook.Event
		if !answered.Swap(true) || !assert.NoError(t, json.NewDecoder(r.Body).Decode(&event)) {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		mutex.Lock()
		defer mutex.Unlock()
		events = append(events, event)
	}))
	t.Cleanup(receiver.Close)
	return receiver.URL + "/hidden-part", func(name string) (found webhook.Event) {
		reeltest.Eventually(t, name, func() bool {
			mutex.Lock()
			defer mutex.Unlock()
			i := slices.IndexFunc(events, func(event webhook.Event) bool { return event.Event == name })
			if i >= 0 {
				found = events[i]
				events = slices.Delete(events, i, i+1)
			}
			return i >= 0
		})
		return found
	}
}

func TestFailuresAndRecoveriesAreToldAndMeasured(t *testing.T) {
	t.Parallel()
	hook, await := listenForWebhooks(t)
	simulated := simulate(t, simulator.Config{Password: cameraPassword})
	a := reeltest.Serve(t, reeltest.Folder(t), "--webhook", hook, "--webhook-delay", "0s")
	a.Apply(t, secretManifest("yard", "login", "wrong")+reeltest.CameraManifest("yard", "gate", simulated.URL(), "secret: login")+pipelineManifest("yard", "job", "false"))
	failed := await("camera.failed")
	assert.Equal(t, webhook.Subject{Kind: "camera", Scope: "yard", Name: "gate"}, failed.Subject)
	assert.Contains(t, failed.Reason, "wrong user name or password")
	assert.Contains(t, await("pipeline.failed").Reason, "exit status 1")
	metrics := a.Do(t, http.MethodGet, "/metrics", "").Body
	assert.Contains(t, metrics, `reel_camera_up{camera="gate",scope="yard"} 0`)
	assert.Contains(t, metrics, `reel_pipeline_up{pipeline="job",scope="yard"} 0`)

	a.Apply(t, secretManifest("yard", "login", cameraPassword)+pipelineManifest("yard", "job", "sleep 600"))
	await("camera.recovered")
	await("pipeline.recovered")
	assert.Regexp(t, `reel_camera_frames_total{camera="gate",scope="yard",stream="yard/gate"} [1-9]`, a.Do(t, http.MethodGet, "/metrics", "").Body)
	a.Stop(t)
	assert.NotContains(t, a.Stderr(), "hidden-part")
}

func TestAFullDiskIsToldAndSIGTERMStoresTheBuffer(t *testing.T) {
	t.Parallel()
	hook, await := listenForWebhooks(t)
	st, simulated := reeltest.Folder(t), simulate(t, simulator.Config{})
	a := reeltest.Serve(t, st, "--webhook", hook, "--webhook-delay", "0s", "--min-free", "1EB")
	a.Apply(t, reeltest.CameraManifest(st.Scope, "gate", simulated.URL()))
	assert.Contains(t, await("disk.failed").Reason, "the disk is full")
	assert.Zero(t, awaitRecording(t, a, st.Scope, "gate", isBuffering).Frames)
	assert.Contains(t, a.Do(t, http.MethodGet, "/api/v1/status", "").Body, `"daysUntilFull":0`)
	a.Stop(t)
	assertNothingLost(t, storedNumbers(t, st, st.Name("gate")), simulated, 1, 5)
	reel(t, a, "", "check", "yard/gate")
}
