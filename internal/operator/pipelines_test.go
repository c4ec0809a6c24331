package operator

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	kube "sigs.k8s.io/controller-runtime/pkg/client"

	"reel/internal/reeltest"
)

// pipelineDocument takes further entries of env, which start with a hyphen, and then further lines of the spec.
func pipelineDocument(name, command string, lines ...string) string {
	return document(pipelineID(name), fmt.Sprintf("spec:\n  env:\n  - {name: ENTRYPOINT, value: %q}\n  %s", command, strings.Join(lines, "\n  ")))
}

// In writerDocument only the words matter: the shell sleeps, and takes the rest as its arguments.
func writerDocument(name, stream string, lines ...string) string {
	return pipelineDocument(name, "sh -c ${SCRIPT} pravegasink stream=yard/"+stream, append([]string{"- {name: SCRIPT, value: exec sleep 600}"}, lines...)...)
}

func (r *rig) pipelineEdits(t *testing.T) {
	id := pipelineID("edited")
	r.apply(t, document(id, "spec: {image: example.test/own:1, pullPolicy: Always, replicas: 2, livenessProbe: {enabled: true}, resources: {limits: {nvidia.com/gpu: 1}}}"))
	r.await(t, id, "Failed Failed: pod edited-0: ImagePullBackOff: .*example.test/own:1")
	var set appsv1.StatefulSet
	require.NoError(t, r.Get(t.Context(), kube.ObjectKey{Namespace: "yard", Name: "edited"}, &set))
	container := set.Spec.Template.Spec.Containers[0]
	assert.EqualValues(t, 2, *set.Spec.Replicas)
	assert.Empty(t, container.Command, "the image's own runs")
	assert.Equal(t, corev1.PullAlways, container.ImagePullPolicy)
	assert.Equal(t, "1", container.Resources.Limits.Name("nvidia.com/gpu", "").String())
	assert.Equal(t, "/ishealthy 8080 60", fmt.Sprint(container.LivenessProbe.HTTPGet.Path, " ", container.LivenessProbe.HTTPGet.Port.IntVal, container.LivenessProbe.InitialDelaySeconds))

	t.Log("An edit replaces a pod that never got ready, and so does a new password")
	r.apply(t, secretDocument("yard", "edited", "seconds: "+tell),
		pipelineDocument("edited", "sleep ${TIME}", "- {name: TIME, valueFrom: {secretKeyRef: {name: edited, key: seconds}}}"))
	r.await(t, id, "Failed Failed: pod edited-0: the command failed .*exit status 1")
	assert.Contains(t, r.output("sleep"), tell, "it was given the value")
	r.apply(t, secretDocument("yard", "edited", `seconds: "601"`))
	r.await(t, id, running)

	r.edit(t, id, `{"resources": {"requests": {"cpu": "2"}, "limits": {"cpu": "1"}}}`)
	r.await(t, id, `\w+ Refused: .*must be less than or equal to cpu limit`)
	r.succeed(t, "kubectl delete secret edited")
	r.await(t, id, `Running SecretUnusable: Secret "edited" not found`)
	assert.True(t, r.runs("sleep 601"))
	r.edit(t, id, `{"state": "Stopped"}`)
	r.await(t, id, "Stopped SecretUnusable")
	reeltest.Eventually(t, "the command to end", func() bool { return !r.runs("sleep 601") })
}

func (r *rig) pipelineOnce(t *testing.T) {
	id := pipelineID("once")
	r.apply(t, pipelineDocument("once", "echo ${WHO} $(HOME)", "arguments: {WHO: first}"))
	r.await(t, id, "Failed Failed: .*set restartPolicy: OnFailure")
	r.edit(t, id, `{"restartPolicy": "OnFailure", "arguments": {"WHO": "second"}}`)
	r.await(t, id, "Completed Completed")
	r.edit(t, id, `{"state": "Stopped"}`)
	r.await(t, id, "Stopped Stopped")
	r.edit(t, id, `{"state": "Running", "arguments": {"WHO": "third"}}`)
	r.await(t, id, "Completed Completed")
	assert.Equal(t, "first $(HOME)\nsecond $(HOME)\nthird $(HOME)\n", r.output("echo"))
}

func (r *rig) pipelineConflicts(t *testing.T) {
	r.apply(t, r.cameraDocument(cameraID("yard", "south"), ""), writerDocument("writer", "west"), pipelineDocument("reel", "sleep 600"), writerDocument("twins", "east", "replicas: 2"))
	r.await(t, cameraID("yard", "south"), running)
	r.await(t, pipelineID("writer"), running)
	r.await(t, pipelineID("reel"), "Failed Conflict: there is another StatefulSet of this name")
	r.await(t, pipelineID("twins"), "Failed InvalidSpec: spec.replicas: must be 1, as a stream has only one writer")

	r.apply(t, writerDocument("late", "south"), writerDocument("later", "west"), r.cameraDocument(cameraID("yard", "west"), ""))
	r.await(t, pipelineID("late"), "Failed Conflict: camera yard/south already writes stream yard/south")
	r.await(t, pipelineID("later"), "Failed Conflict: pipeline yard/writer already writes stream yard/west")
	r.await(t, cameraID("yard", "west"), "Failed Conflict: pipeline yard/writer already writes stream yard/west")
	r.edit(t, pipelineID("writer"), `{"state": "Stopped"}`)
	r.await(t, cameraID("yard", "west"), running)
	r.await(t, pipelineID("later"), "Failed Conflict: camera yard/west already writes")
	assert.Contains(t, r.fail(t, "kubectl apply -f -", pipelineDocument("v1.2", "true")), "no dot")
}
