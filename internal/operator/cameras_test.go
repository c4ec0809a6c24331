package operator

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"reel/internal/manifest"
	"reel/internal/reeltest"
)

func (r *rig) secrets(t *testing.T) {
	camera := cameraID("depot", "ramp")
	r.apply(t, r.cameraDocument(camera, "ramp"))
	r.await(t, camera, `Failed SecretUnusable: Secret "ramp" not found`)
	r.apply(t, loginDocument("ramp", tell+"-wrong"))
	r.await(t, camera, "Failed Failed: .*password")
	r.apply(t, secretDocument("depot", "ramp", "password: "+password+", token: "+tell))
	r.await(t, camera, running)
	assert.Equal(t, map[string]string{"username": manifest.Mask, "password": manifest.Mask},
		r.inReel(t, manifest.ID{Kind: manifest.KindSecret, Scope: "depot", Name: "ramp"}).StringData, "only the login is carried")

	before := r.interruptions(camera)
	r.succeed(t, "kubectl delete secret ramp -n depot")
	r.await(t, camera, `Running SecretUnusable: Secret "ramp" not found`)
	r.apply(t, secretDocument("depot", "ramp", "user: watcher"))
	r.await(t, camera, `Running SecretUnusable: Secret "ramp" has no key "username"`)
	assert.Equal(t, before, r.interruptions(camera), "the recording goes on")
	r.edit(t, camera, `{"state": "Stopped"}`)
	r.await(t, camera, "Stopped SecretUnusable")

	curious := cameraID("yard", "curious")
	r.apply(t, r.cameraDocument(curious, "", "env: [{name: CAMERA_PASSWORD, valueFrom: {secretKeyRef: {name: reel-token, key: admin-token}}}]"))
	r.await(t, curious, `Failed SecretUnusable: Secret "reel-token" gives a camera only its username and password`)
}

// A mistake costs neither the other cameras nor the version that was running.
func (r *rig) mistakes(t *testing.T) {
	good, first, second, typo := cameraID("depot", "good"), cameraID("depot", "one"), cameraID("depot", "two"), cameraID("depot", "typo")
	r.apply(t, r.cameraDocument(first, "", "pravega: {stream: shared}"), r.cameraDocument(second, "", "pravega: {stream: shared}"),
		document(typo, fmt.Sprintf(`spec: {camera: {url: "rtsp://watcher:%s@127.0.0.1:55x/"}}`, password)),
		r.cameraDocument(good, "", "image: own:1", "resources: {limits: {cpu: 0.5}}", "env: [{name: LOG_LEVEL, value: 10}]",
			`pravega: {retentionPolicy: {retentionPolicyType: daysAndBytes, retentionDays: "14", retentionBytes: 500GB}}`))
	r.await(t, typo, "Failed InvalidSpec: spec.camera.url")
	r.await(t, second, "Failed Refused: .*camera depot/one already writes stream depot/shared")
	r.await(t, first, running)
	r.await(t, good, running)
	assert.Equal(t, manifest.RetentionPolicy{Type: "daysAndBytes", Days: 14, Bytes: 500e9}, r.inReel(t, good).Spec.Pravega.RetentionPolicy)

	r.edit(t, good, `{"pravega": {"retentionPolicy": {"retentionBytes": 500}}}`)
	r.await(t, good, "Running InvalidSpec: .*500 bytes would keep almost nothing")
	r.succeed(t, "kubectl delete camera one -n depot")
	r.await(t, second, running)
	assert.Contains(t, r.fail(t, "kubectl apply -f -", document(typo, "spec: {camera: {host: 127.0.0.1}}")), `unknown field "spec.camera.host"`)
}

func (r *rig) foreignCameras(t *testing.T) {
	own, clash, borrower := cameraID("depot", "own"), cameraID("depot", "console"), cameraID("depot", "borrower")
	r.reel.Apply(t, loginDocument("console", password)+"---\n"+r.cameraDocument(clash, "console"))
	r.apply(t, r.cameraDocument(cameraID("unserved", "far"), ""), r.cameraDocument(own, ""), r.cameraDocument(clash, "", "state: Stopped"),
		loginDocument("console", tell+"-other"), r.cameraDocument(borrower, "console"))
	r.await(t, clash, "Failed Conflict: Reel has a camera depot/console that did not come from Kubernetes")
	r.await(t, borrower, "Failed Conflict: Reel has a secret depot/console that did not come from Kubernetes")
	r.await(t, own, running)

	t.Log("What Kubernetes made is put right, and a copy of it is not the operator's")
	shown := r.reel.Do(t, http.MethodGet, pathOf(own), "").Body
	r.reel.Apply(t, strings.NewReplacer(`"own"`, `"twin"`, manifest.Mask, password).Replace(shown))
	r.reel.JSON(t, http.MethodPost, pathOf(own, "stop"), "", nil)
	reeltest.Eventually(t, "the camera to be started again", func() bool { return r.inReel(t, own).Runs() })

	r.succeed(t, "kubectl delete camera console borrower own -n depot")
	r.awaitGoneFromReel(t, own)
	r.reel.AwaitState(t, "depot", "cameras", "console", "recording")
	r.reel.AwaitState(t, "depot", "cameras", "twin", "recording")
	_, seen := r.status(t, cameraID("unserved", "far"))
	assert.False(t, seen)
	assert.Equal(t, http.StatusNotFound, r.reel.Do(t, http.MethodGet, pathOf(cameraID("unserved", "far")), "").Status)
}
