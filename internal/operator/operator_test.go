package operator

import (
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reel/internal/manifest"
	"reel/internal/reeltest"
)

// One cluster serves all, as it takes longer to start than they take to run.
func TestOnKubernetes(t *testing.T) {
	r := startRig(t)
	// A dry run fails if an object of one of its names is created meanwhile.
	t.Run("Examples", r.examples)
	t.Run("ChartModes", r.chartModes)
	t.Run("Together", func(t *testing.T) {
		for name, test := range map[string]func(*testing.T){
			"ManifestsOfSDP": r.manifestsOfSDP, "Secrets": r.secrets, "Mistakes": r.mistakes, "ForeignCameras": r.foreignCameras, "DeletedNamespace": r.deletedNamespace,
			"PipelineEdits": r.pipelineEdits, "PipelineOnce": r.pipelineOnce, "PipelineConflicts": r.pipelineConflicts,
			"ChartRefusals": r.chartRefusals, "SimulatedCameras": r.simulatedCameras, "Rights": r.rights,
		} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				test(t)
			})
		}
	})
	t.Run("Outages", r.outages)
	t.Run("NoPasswordShows", r.noPasswordShows)
	t.Run("UpgradeKeepsSecrets", r.upgradeKeepsSecrets)
}

func (r *rig) manifestsOfSDP(t *testing.T) {
	text, err := os.ReadFile("testdata/sdp.yaml")
	require.NoError(t, err)
	address, err := url.Parse(r.camera.URL())
	require.NoError(t, err)
	_, port, _ := net.SplitHostPort(address.Host)
	documents := strings.Split(strings.Replace(string(text), "8554", port, 1), "---\n")
	// The node restarts nothing, so the pipeline's source has to be there first.
	r.apply(t, documents[:2]...)
	r.succeed(t, "kubectl wait --for=condition=Ready camera/north --timeout=90s")
	r.awaitVideo(t, "yard", "north")
	r.apply(t, documents...)
	r.await(t, pipelineID("copy"), running)
	r.awaitVideo(t, "yard", "north-copy")
	table := r.succeed(t, "kubectl get reel")
	assert.Regexp(t, `NAME +STATUS +READY +STREAMS +AGE +MESSAGE`, table)
	assert.Regexp(t, `/north +Running +True +yard/north `, table)
	assert.Regexp(t, `/copy +Running +True +yard/north-copy `, table)
	assert.Equal(t, "1Gi 100m", r.succeed(t, "kubectl get pod copy-0 -o jsonpath={.spec.containers[0].resources.limits.memory}")+" "+
		r.succeed(t, "kubectl get pod copy-0 -o jsonpath={.spec.containers[0].resources.requests.cpu}"))

	r.edit(t, cameraID("yard", "north"), `{"state": "Stopped"}`)
	r.await(t, cameraID("yard", "north"), "Stopped Stopped")
	r.succeed(t, "kubectl delete -f -", documents...)
	r.awaitGoneFromReel(t, cameraID("yard", "north"))
	r.awaitGoneFromReel(t, manifest.ID{Kind: manifest.KindSecret, Scope: "yard", Name: "north-login"})
	reeltest.Eventually(t, "gst-launch to end in good order", func() bool { return strings.Contains(r.output("gst-launch-1.0"), "Freeing pipeline") })
	r.awaitVideo(t, "yard", "north")
}

func (r *rig) outages(t *testing.T) {
	kept, dropped, added := cameraID("depot", "kept"), cameraID("depot", "dropped"), cameraID("depot", "added")
	r.apply(t, loginDocument("kept", password), r.cameraDocument(kept, "kept"), r.cameraDocument(dropped, ""))
	r.await(t, kept, running)
	r.await(t, dropped, running)

	t.Log("A camera is deleted while the operator is away")
	r.succeed(t, "kubectl scale deployment/reel-operator --replicas=0")
	reeltest.Eventually(t, "the operator to end", func() bool { return !r.runs("reel-operator") })
	r.succeed(t, "kubectl delete camera dropped -n depot")
	assert.True(t, r.inReel(t, dropped).Runs())
	r.succeed(t, "kubectl scale deployment/reel-operator --replicas=1")
	r.awaitGoneFromReel(t, dropped)
	reeltest.Eventually(t, "its recorder to end", func() bool { return r.interruptions(dropped) == 1 })
	assert.Zero(t, r.interruptions(kept))

	t.Log("Reel goes away, and comes back empty")
	r.apply(t, writerDocument("steady", "steady"))
	r.await(t, pipelineID("steady"), running)
	r.succeed(t, "kubectl scale statefulset/reel --replicas=0")
	r.apply(t, r.cameraDocument(added, "kept"), pipelineDocument("meanwhile", "sleep 600"))
	r.await(t, kept, "Unknown ReelUnavailable: cannot reach the server")
	r.await(t, pipelineID("meanwhile"), running)
	r.apply(t, r.cameraDocument(cameraID("yard", "claimed"), ""), writerDocument("usurper", "claimed"))
	r.await(t, pipelineID("usurper"), "Failed ReelUnavailable: it waits for Reel")
	r.await(t, pipelineID("steady"), running)
	reeltest.Eventually(t, "the server to end", func() bool { return !r.runs("reel serve") })
	require.NoError(t, os.RemoveAll(filepath.Join(r.folder, "claims")))
	r.succeed(t, "kubectl scale statefulset/reel --replicas=1")
	r.await(t, kept, running)
	r.await(t, added, running)
	r.awaitVideo(t, "depot", "kept")
	r.await(t, pipelineID("usurper"), "Failed Conflict: camera yard/claimed already writes")
}

func (r *rig) noPasswordShows(t *testing.T) {
	events := r.succeed(t, "kubectl get events -A -o yaml")
	assert.Contains(t, events, "reason: SecretUnusable")
	statuses := r.succeed(t, "kubectl get reel -A -o jsonpath={.items[*].status}")
	assert.Contains(t, statuses, "InvalidSpec")
	log := r.output("reel-operator")
	assert.Contains(t, log, "Reel is back")
	for what, text := range map[string]string{"events": events, "statuses": statuses, "log": log, "pods": r.succeed(t, "kubectl get statefulsets,jobs,pods -o yaml")} {
		assert.NotContains(t, text, tell, what)
		assert.NotContains(t, text, r.reel.Token, what)
	}
	for line := range strings.Lines(log) {
		if strings.Contains(line, "forbidden") {
			assert.Regexp(t, "revoked|closed", line, "the chart's roles are enough")
		}
	}
}
