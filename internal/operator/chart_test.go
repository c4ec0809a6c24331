package operator

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"reel/internal/reeltest"
	"reel/internal/version"
)

// The API server warns of a pod that is not "restricted".
const dryRun = "kubectl apply --dry-run=server --warnings-as-errors -f -"

func TestChartHasTheVersionOfReel(t *testing.T) {
	text, err := os.ReadFile(filepath.Join(chart, "Chart.yaml"))
	require.NoError(t, err)
	assert.Contains(t, string(text), "\nversion: "+version.Number+"\nappVersion: "+version.Number+"\n")
}

func (r *rig) chartModes(t *testing.T) {
	for _, mode := range []struct{ settings, has, lacks string }{
		{"simulator.cameras=2,shell.enabled=true,persistence.storageClass=fast,server.env.REEL_MAX_BUFFER=2147483648", "simulated-2|site-reel-shell", "poddisruptionbudget"},
		{"operator.clusterRole=false", "rolebinding", "clusterrole"},
		{"operator.enabled=false,existingSecret=own,persistence.existingClaim=own,service.type=LoadBalancer", "statefulset", "secret|persistentvolumeclaim|role"},
		{"pravega.uri=tls://127.0.0.1:9090,pravega.credentialsSecret=a,pravega.keycloakSecret=b,pravega.caSecret=c,server.replicas=3,server.tlsSecret=d," +
			"ingress.host=reel.example.test,ingress.className=e,ingress.tlsSecret=f,image.pullSecrets={g},pipelines.nodeSelector.gpu=yes,operator.namespaces={depot,yard}," +
			`shell.enabled=true,shell.image=reel-deepstream:1,shell.resources.limits.nvidia\.com/gpu=1,shell.runtimeClassName=nvidia`,
			"poddisruptionbudget|ingress", "persistentvolumeclaim"},
	} {
		rendered := r.succeed(t, "helm template site . --set "+mode.settings)
		accepted := r.succeed(t, dryRun, rendered)
		for wanted := range strings.SplitSeq(mode.has, "|") {
			assert.Contains(t, accepted, wanted)
		}
		assert.NotRegexp(t, mode.lacks, accepted)
		assert.NotContains(t, rendered, "e+09")
		for text := range strings.SplitSeq(rendered, "\n---\n") {
			var configMap corev1.ConfigMap
			if strings.Contains(text, "kind: ConfigMap") {
				require.NoError(t, yaml.Unmarshal([]byte(text), &configMap))
				_, err := readPodTemplate(r.write(t, "pod.yaml", configMap.Data["pod.yaml"]))
				assert.NoError(t, err)
			}
		}
	}
}

func (r *rig) chartRefusals(t *testing.T) {
	for settings, complaint := range map[string]string{
		"server.replicas=2": "needs pravega.uri", "server.replica=2": "'replica' not allowed", "pravega.uri=file:///tmp/reel": "/pravega/uri",
	} {
		assert.Contains(t, r.fail(t, "helm template site . --set "+settings), complaint)
	}
}

func (r *rig) simulatedCameras(t *testing.T) {
	rendered := r.succeed(t, "helm template reel . --set simulator.cameras=2 --show-only templates/simulator.yaml")
	r.apply(t, strings.ReplaceAll(rendered, "reel-simulator.yard.svc:8554", r.addresses[":8554"]))
	r.await(t, cameraID("yard", "simulated-2"), running)
}

// examples gives Kubernetes the manifests of the manual.
func (r *rig) examples(t *testing.T) {
	var documents []string
	for _, page := range []string{"manifests.md", "kubernetes.md"} {
		text, err := os.ReadFile(filepath.Join(reeltest.Root(), "docs", page))
		require.NoError(t, err)
		for _, example := range regexp.MustCompile("(?s)```yaml\n(apiVersion.*?)```").FindAllStringSubmatch(string(text), -1) {
			documents = append(documents, example[1])
		}
	}
	assert.GreaterOrEqual(t, strings.Count(r.succeed(t, dryRun, documents...), "gstreamer.dellemc.com/"), 3)
	r.succeed(t, "kubectl apply --dry-run=server -f "+filepath.Join(reeltest.Root(), "examples", "deepstream", "pipeline.yaml"))
}

func (r *rig) rights(t *testing.T) {
	const asOperator = " --as system:serviceaccount:yard:reel-operator"
	assert.Contains(t, r.fail(t, "kubectl get secrets -n unserved"+asOperator), "forbidden")
	assert.Contains(t, r.fail(t, "kubectl get cameras -A"+asOperator), "forbidden")
	assert.Contains(t, r.fail(t, "kubectl get namespace unserved"+asOperator), "forbidden")
}

func (r *rig) upgradeKeepsSecrets(t *testing.T) {
	const read = "kubectl get secret reel-key reel-token -o jsonpath={.items[*].data}"
	before := r.succeed(t, read)
	// Scaling by hand has taken a field from Helm.
	r.succeed(t, strings.Replace(install, ",closed", "", 1)+" --force-conflicts --set shell.enabled=true")
	assert.Contains(t, r.fail(t, dryRun, r.succeed(t, "helm template reel . --show-only templates/secrets.yaml")), "immutable")
	r.succeed(t, "helm uninstall reel")
	assert.Equal(t, before, r.succeed(t, read))
	r.succeed(t, "kubectl get persistentvolumeclaim reel")
}
