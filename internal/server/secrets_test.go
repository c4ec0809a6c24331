package server_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"reel/internal/reeltest"
)

func TestSecretThatWouldStopACameraIsRefused(t *testing.T) {
	t.Parallel()
	closed, err := reeltest.FreeAddress()
	require.NoError(t, err)
	appliance := reeltest.Serve(t, reeltest.Folder(t))
	const secret = "kind: Secret\nmetadata: {name: login, namespace: yard}\nstringData: "
	appliance.Apply(t, secret+"{username: a, password: b}\n"+reeltest.CameraManifest("yard", "gate", "rtsp://"+closed+"/", "secret: login"))
	reply := appliance.Do(t, http.MethodPost, "/api/v1/apply", secret+"{user: a, password: b}\n")
	require.Equal(t, http.StatusBadRequest, reply.Status)
	require.Contains(t, reply.Body, "has no username")
}

func TestViewerGetsTheCameras(t *testing.T) {
	t.Parallel()
	appliance := reeltest.Serve(t, reeltest.Folder(t))
	get := appliance.Command(t, "get", "-n", "yard")
	get.Env = append(get.Env, "REEL_TOKEN="+appliance.NewToken(t, "yard", "viewer"))
	require.Zero(t, reeltest.Run(t, get).ProcessState.ExitCode())
}
