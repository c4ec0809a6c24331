package server_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"reel/index"
	"reel/internal/api"
	"reel/internal/reeltest"
	"reel/recorder"
	"reel/simulator"
	"reel/store"
)

const cameraPassword = "correct-h0rse"

func simulate(t *testing.T, config simulator.Config) *simulator.Server {
	if config.Listen == "" {
		config.Listen = "127.0.0.1:0"
	}
	config.FPS, config.KeyFrameIntervalMax, config.TargetRateKilobytesPerSec, config.LedgerFrames = 10, 5, 5, 2000
	simulated, err := simulator.Start(config)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, simulated.Close()) })
	return simulated
}

func closedPort(t *testing.T) string {
	address, err := reeltest.FreeAddress()
	require.NoError(t, err)
	return address
}

func secretManifest(scope, name, password string) string {
	return fmt.Sprintf("---\nkind: Secret\nmetadata: {name: %s, namespace: %s}\nstringData: {username: user, password: %q}\n", name, scope, password)
}

// pipelineManifest takes further entries of env, and then fields of spec, as lines.
func pipelineManifest(scope, name, command string, lines ...string) string {
	return fmt.Sprintf("---\nkind: GStreamerPipeline\nmetadata: {name: %s, namespace: %s}\nspec:\n  env:\n  - {name: ENTRYPOINT, value: %q}\n  %s\n",
		name, scope, command, strings.Join(lines, "\n  "))
}

// reel runs a client command that must succeed.
func reel(t *testing.T, a *reeltest.Appliance, stdin string, args ...string) string {
	t.Helper()
	command := a.Command(t, args...)
	command.Stdin = strings.NewReader(stdin)
	return reeltest.Output(t, command)
}

// refused runs a client command that must fail, and returns why.
func refused(t *testing.T, a *reeltest.Appliance, stdin string, args ...string) string {
	t.Helper()
	command := a.Command(t, args...)
	command.Stdin = strings.NewReader(stdin)
	process := reeltest.Run(t, command)
	require.NotZero(t, process.ProcessState.ExitCode(), process.Stdout())
	return process.Stderr()
}

func statusOf(t *testing.T, a *reeltest.Appliance, scope, kinds, name string) api.ResourceStatus {
	var found api.Resource
	a.JSON(t, http.MethodGet, "/api/v1/scopes/"+scope+"/"+kinds+"/"+name, "", &found)
	return found.Status
}

// awaitRecording waits until its main stream's status is as wanted.
func awaitRecording(t *testing.T, a *reeltest.Appliance, scope, camera string, wanted func(recorder.Status) bool) (status recorder.Status) {
	t.Helper()
	reeltest.Eventually(t, "the status of "+camera, func() bool {
		recordings := statusOf(t, a, scope, "cameras", camera).Recordings
		if len(recordings) > 0 {
			status = recordings[0]
		}
		return len(recordings) > 0 && wanted(status)
	})
	return status
}

func storedNumbers(t *testing.T, st store.Store, name store.Name) []uint32 {
	numbers, err := reeltest.StoredNumbers(t.Context(), st, name)
	require.NoError(t, err)
	return numbers
}

// past is a minute of video, from an hour ago.
func past(t *testing.T, st store.Store, name store.Name) reeltest.Footage {
	footage := reeltest.Footage{Epoch: index.Now().Add(-3600e9) / 1e9 * 1e9, FPS: 5}
	require.NoError(t, footage.Record(t.Context(), st, name, [2]int{0, 300}))
	return footage
}
