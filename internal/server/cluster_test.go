package server_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reel/internal/api"
	"reel/internal/cluster"
	"reel/internal/reeltest"
	"reel/internal/reeltest/browser"
	"reel/recorder"
	"reel/simulator"
	"reel/store"
	"reel/store/pravega/pravegatest"
)

// sharedCameras divides by one, two and three nodes.
const sharedCameras = 6

// nodes are the servers of one appliance, each with a state folder of its own.
type nodes struct {
	t       *testing.T
	st      reeltest.Store
	folder  string
	first   *reeltest.Appliance
	running map[string]*reeltest.Appliance
}

func newNodes(t *testing.T, st reeltest.Store) *nodes {
	n := &nodes{t: t, st: st, folder: t.TempDir(), running: map[string]*reeltest.Appliance{}}
	n.first = reeltest.Serve(t, st, n.flags("a")...)
	n.running["a"] = n.first
	return n
}

func (n *nodes) flags(name string) []string {
	return []string{"--node-name", name, "--state-dir", filepath.Join(n.folder, name), "--key-file", filepath.Join(n.folder, "key")}
}

func (n *nodes) start(name string) { n.running[name] = n.first.Again(n.t, n.flags(name)...) }

// remove takes a node out of those that are asked and expected to work.
func (n *nodes) remove(name string) *reeltest.Appliance {
	defer delete(n.running, name)
	return n.running[name]
}

// awaitSpread waits until every node says that each records an equal share of the cameras.
func (n *nodes) awaitSpread() {
	n.t.Helper()
	for _, asked := range n.running {
		reeltest.Eventually(n.t, "an even spread", func() bool {
			var found []api.Resource
			asked.JSON(n.t, http.MethodGet, "/api/v1/cameras", "", &found)
			counts := map[string]int{}
			for _, camera := range found {
				if camera.Status.Healthy() {
					counts[camera.Status.Node]++
				}
			}
			for name := range n.running {
				if counts[name] != sharedCameras/len(n.running) {
					return false
				}
			}
			return true
		})
	}
}

// other is a node but the named one.
func (n *nodes) other(than string) *reeltest.Appliance {
	for name, node := range n.running {
		if name != than {
			return node
		}
	}
	return nil
}

func (n *nodes) awaitPipeline(name string) (status api.ResourceStatus) {
	n.t.Helper()
	reeltest.Eventually(n.t, name+" to run", func() bool {
		status = statusOf(n.t, n.other(""), n.st.Scope, "pipelines", name)
		return status.State == "running" && n.running[status.Node] != nil
	})
	return status
}

func TestThreeNodesThroughRestartsAFreezeAndADeath(t *testing.T) {
	t.Parallel()
	const gop = 5
	st, simulated := reeltest.Pravega(t, pravegatest.Plain(t)), simulate(t, simulator.Config{})
	n := newNodes(t, st)
	manifests := pipelineManifest(st.Scope, "job", "sleep 600")
	for i := range sharedCameras {
		manifests += reeltest.CameraManifest(st.Scope, fmt.Sprint("c", i), fmt.Sprintf("%s?camera=%d", simulated.URL(), i))
	}
	n.first.Apply(t, manifests)
	n.awaitSpread()
	lost := func(camera int) int {
		numbers := storedNumbers(t, st, st.Name(fmt.Sprint("c", camera)))
		require.True(t, slices.IsSorted(numbers) && len(slices.Compact(slices.Clone(numbers))) == len(numbers), "camera %d repeats frames: %v", camera, numbers)
		return int(numbers[len(numbers)-1]-numbers[0]) + 1 - len(numbers)
	}

	n.start("b")
	n.start("c")
	n.awaitSpread()
	for _, name := range []string{"a", "b", "c"} {
		n.remove(name).Stop(t)
		n.start(name)
	}
	n.awaitSpread()
	for i := range sharedCameras {
		assert.LessOrEqual(t, lost(i), gop, "camera %d", i)
	}

	job := n.awaitPipeline("job")
	frozenName := "a"
	if job.Node == frozenName {
		frozenName = "b"
	}
	frozen := n.remove(frozenName)
	require.NoError(t, frozen.Cmd.Process.Signal(syscall.SIGSTOP))
	n.awaitSpread()
	require.NoError(t, frozen.Cmd.Process.Signal(syscall.SIGCONT))
	n.running[frozenName] = frozen
	n.awaitSpread()

	job = n.awaitPipeline("job")
	n.remove(job.Node).Kill()
	awaitGone(t, job.Process.PID)
	n.awaitSpread()
	assert.Regexp(t, job.Node+` +down .* is down`, reel(t, n.other(""), "", "get", "nodes"))
	assert.Contains(t, n.other("").Do(t, http.MethodGet, "/metrics", "").Body, `reel_nodes{state="down"} 1`)
	n.awaitPipeline("job")

	for _, node := range n.running {
		require.NoError(t, node.Cmd.Process.Signal(syscall.SIGTERM))
	}
	for _, node := range n.running {
		assert.Zero(t, node.AwaitExit(t))
	}
	for i := range sharedCameras {
		lost(i)
	}
	reel(t, n.first, "", "check", st.Scope)
}

func TestAnyNodeShowsAndControlsWhatAnotherRuns(t *testing.T) {
	t.Parallel()
	st, simulated := reeltest.Folder(t), simulate(t, simulator.Config{Password: cameraPassword})
	n := newNodes(t, st)
	n.first.Apply(t, secretManifest("yard", "login", cameraPassword)+reeltest.CameraManifest("yard", "gate", simulated.URL(), "secret: login")+
		pipelineManifest("yard", "once", "echo hello", "restartPolicy: OnFailure"))
	n.first.AwaitState(t, "yard", "pipelines", "once", "completed")
	n.start("b")
	b := n.running["b"]

	awaitRecording(t, b, "yard", "gate", func(s recorder.Status) bool { return s.Frames > 0 })
	assert.Regexp(t, `camera/gate +recording .* a +[hH]\.?264`, reel(t, b, "", "get", "-n", "yard"))
	assert.Contains(t, reel(t, b, "", "logs", "camera/gate", "-n", "yard"), "msg=connecting")
	assert.Contains(t, b.Do(t, http.MethodGet, "/scopes/yard/streams/gate/live.m3u8", "").Body, "#EXTM3U")
	assert.NotContains(t, b.Do(t, http.MethodGet, "/metrics", "").Body, "reel_camera_up")

	reel(t, b, "", "start", "pipeline/once", "-n", "yard")
	awaitLog(t, b, "once", `"hello".*"hello"`)
	reel(t, b, "", "stop", "camera/gate", "-n", "yard")
	b.AwaitState(t, "yard", "cameras", "gate", "stopped")

	page := browser.Open(t, b.SignInURL(t))
	page.Press("Pipelines")
	page.AwaitText("table", "yard · on a")
	page.Press("Nodes")
	page.AwaitText("tbody tr:first-child", "Places the work")
	page.AwaitText("tbody tr:last-child", "Serves this page")
	picture(page, "nodes")

	var status api.Status
	b.JSON(t, http.MethodGet, "/api/v1/status", "", &status)
	require.Len(t, status.Nodes, 2)
	assert.Equal(t, cluster.Member{Name: "a", State: cluster.Up, Leader: true, Started: status.Nodes[0].Started, Pipelines: 1}, status.Nodes[0])
	tenant := reeltest.Send(t, http.MethodGet, b.URL+"/api/v1/status", "", "Authorization", "Bearer "+b.NewToken(t, "yard", "admin"))
	assert.NotContains(t, tenant.Body, `"nodes"`)
}

func TestADeletedSecretLosesNoResourceAndGivesNoSecondWriter(t *testing.T) {
	t.Parallel()
	st, simulated := reeltest.Folder(t), simulate(t, simulator.Config{Password: cameraPassword})
	secret := secretManifest("yard", "login", cameraPassword)
	gate := reeltest.CameraManifest("yard", "gate", simulated.URL(), "secret: login")
	n := newNodes(t, st)
	a := n.first
	a.Apply(t, secret+gate)
	a.AwaitState(t, "yard", "cameras", "gate", "recording")
	n.start("b")
	b := n.running["b"]
	assert.Contains(t, refused(t, b, "", "delete", "secret/login", "-n", "yard"), "in use by")
	b.AwaitState(t, "yard", "cameras", "gate", "recording")

	// The one way for a camera to be left without its secret is to let go of it first.
	b.Apply(t, reeltest.CameraManifest("yard", "gate", simulated.URL()))
	reel(t, b, "", "delete", "secret/login", "-n", "yard")
	b.Apply(t, gate)
	for _, node := range n.running {
		assert.Contains(t, node.AwaitState(t, "yard", "cameras", "gate", "config-error"), `no secret "login"`)
	}
	a.Stop(t)
	reeltest.Eventually(t, "the camera to move", func() bool { return statusOf(t, b, "yard", "cameras", "gate").Node == "b" })
	assert.Contains(t, b.AwaitState(t, "yard", "cameras", "gate", "config-error"), `no secret "login"`)
	before := len(storedNumbers(t, st, store.Name{Scope: "yard", Stream: "gate"}))

	// A server that finds a folder with no leader stands in for the others until it hears from them.
	reeltest.Eventually(t, "b to lead", func() bool {
		return strings.Contains(b.Do(t, http.MethodGet, "/metrics", "").Body, "\nreel_node_leader 1")
	})
	n.start("a")
	n.running["a"].Apply(t, secret)
	awaitRecording(t, n.running["a"], "yard", "gate", func(s recorder.Status) bool { return s.Frames > 10 })
	assert.NotContains(t, n.running["a"].Stderr(), "msg=connecting")
	n.running["a"].Stop(t)
	b.Stop(t)
	numbers := storedNumbers(t, st, store.Name{Scope: "yard", Stream: "gate"})
	assert.Greater(t, len(numbers), before)
	assert.IsIncreasing(t, numbers)
}

func TestAMistakeInAFlagChangesNothing(t *testing.T) {
	t.Parallel()
	st, file := reeltest.Folder(t), filepath.Join(t.TempDir(), "gate.yaml")
	require.NoError(t, os.WriteFile(file, []byte(reeltest.CameraManifest("yard", "gate", "rtsp://"+closedPort(t)+"/")), 0o600))
	a := reeltest.Serve(t, st)
	a.Stop(t)
	for _, flag := range []string{"--trusted-proxy", "--node-name", "--max-cameras"} {
		assert.Contains(t, refused(t, a, "", "serve", "--listen", "127.0.0.1:0", "-f", file, flag, "../no"), flag)
	}
	assert.Equal(t, "[]", a.Again(t).Do(t, http.MethodGet, "/api/v1/cameras", "").Body)
}
