package manifest_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reel/internal/manifest"
)

func TestPipelineGetsNoSecretThatAnUnseenCameraNames(t *testing.T) {
	const (
		camera   = "---\nkind: CameraRecorderPipeline\nmetadata: {name: gate}\nspec: {state: Stopped, camera: {address: 127.0.0.1, secret: cloud}}\n"
		spec     = "\nspec: {env: [{name: ENTRYPOINT, value: env}, {name: KEY, valueFrom: {secretKeyRef: {name: cloud, key: password}}}]}\n"
		pipeline = "---\nkind: GStreamerPipeline\nmetadata: {name: upload}" + spec
	)
	exposed := func(stored, applied string) error {
		parse := func(text string) []*manifest.Resource {
			resources, err := manifest.Parse([]manifest.File{{Text: []byte(text)}}, "")
			require.NoError(t, err)
			return resources
		}
		before := manifest.Set{}
		for _, resource := range parse(stored) {
			before[resource.ID()] = resource
		}
		return manifest.Join(manifest.ExposedSecrets(before, parse(applied)))
	}
	assert.ErrorContains(t, exposed(camera, pipeline), "secret cloud is also the login of camera gate")
	assert.NoError(t, exposed(camera, camera+pipeline), "the admin has seen the camera")
	assert.NoError(t, exposed(camera+pipeline, pipeline), "since then only an admin could change the camera")
	assert.NoError(t, exposed(pipeline, camera))
	assert.NoError(t, exposed(camera, "kind: GStreamerPipeline\nmetadata: {name: upload, namespace: other}"+spec))
}
