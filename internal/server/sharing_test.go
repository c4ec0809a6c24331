package server_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"reel/internal/reeltest"
)

func TestCameraThatNamedASecretFirstDoesNotGetThePipelines(t *testing.T) {
	t.Parallel()
	appliance := reeltest.Serve(t, reeltest.Folder(t))
	camera := reeltest.CameraManifest("yard", "early", "rtsp://"+closedPort(t)+"/", "secret: cloud")
	asOperator := reeltest.Send(t, http.MethodPost, appliance.URL+"/api/v1/apply", camera, "Authorization", "Bearer "+appliance.NewToken(t, "yard", "operator"))
	require.Equal(t, http.StatusOK, asOperator.Status)

	pipeline := secretManifest("yard", "cloud", cameraPassword) +
		pipelineManifest("yard", "upload", "true", "- {name: KEY, valueFrom: {secretKeyRef: {name: cloud, key: password}}}", "state: Stopped")
	require.Contains(t, appliance.Do(t, http.MethodPost, "/api/v1/apply", pipeline).Body, "also the login of camera early")
	require.Equal(t, http.StatusNotFound, appliance.Do(t, http.MethodGet, "/api/v1/scopes/yard/secrets/cloud", "").Status)
	appliance.Apply(t, pipeline+camera)
}
