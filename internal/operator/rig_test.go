package operator

import (
	"fmt"
	"net/http"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	kube "sigs.k8s.io/controller-runtime/pkg/client"

	"reel/gstplugin/gsttest"
	"reel/internal/api"
	"reel/internal/manifest"
	"reel/internal/reeltest"
	"reel/simulator"
)

const (
	// Every password of these tests has this in it.
	tell     = "hunter2"
	password = tell + "-sesame"
	// The operator is given depot and yard, where Reel is. It loses its rights in revoked, and closed is deleted.
	install = "helm upgrade --install reel . --set operator.namespaces={revoked,yard,depot,closed}"
)

// rig is the chart, installed and running.
type rig struct {
	*node
	reel   *reeltest.Appliance
	camera *simulator.Server
}

func build(t *testing.T) {
	_, err := reeltest.Build()
	require.NoError(t, err)
	_, err = gsttest.Command(nil, "gst-launch-1.0")
	require.NoError(t, err)
	output, err := exec.Command("make", "-C", reeltest.Root(), "operator").CombinedOutput()
	require.NoError(t, err, "%s", output)
}

func startRig(t *testing.T) *rig {
	build(t)
	c := startCluster(t)
	var namespaces []string
	for _, name := range []string{"yard", "depot", "revoked", "closed", "unserved"} {
		namespaces = append(namespaces, `{apiVersion: v1, kind: Namespace, metadata: {name: `+name+`, labels:
			{pod-security.kubernetes.io/enforce: restricted, pod-security.kubernetes.io/warn: restricted}}}`)
	}
	c.apply(t, append([]string{"# YAML"}, namespaces...)...)
	c.succeed(t, install)
	c.succeed(t, "kubectl delete rolebinding reel-operator -n revoked")
	c.startControllers(t)
	r := &rig{node: startNode(t, c)}
	var token corev1.Secret
	require.NoError(t, c.Get(t.Context(), kube.ObjectKey{Namespace: "yard", Name: "reel-token"}, &token))
	r.reel = &reeltest.Appliance{URL: "http://" + r.addresses[":3030"], Token: string(token.Data["admin-token"])}
	var err error
	r.camera, err = simulator.Start(simulator.Config{Listen: "127.0.0.1:0", User: "watcher", Password: password, FPS: 10, KeyFrameIntervalMax: 5, TargetRateKilobytesPerSec: 5})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, r.camera.Close()) })
	reeltest.Eventually(t, "reel serve", func() bool { return strings.Contains(r.output("reel"), "Reel is serving") })
	return r
}

func cameraID(scope, name string) manifest.ID {
	return manifest.ID{Kind: manifest.KindCamera, Scope: scope, Name: name}
}

func pipelineID(name string) manifest.ID {
	return manifest.ID{Kind: manifest.KindPipeline, Scope: "yard", Name: name}
}

func document(id manifest.ID, rest string) string {
	return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {namespace: %s, name: %s}\n%s\n", id.Kind.APIVersion(), id.Kind, id.Scope, id.Name, rest)
}

func secretDocument(scope, name, values string) string {
	return document(manifest.ID{Kind: manifest.KindSecret, Scope: scope, Name: name}, "stringData: {"+values+"}")
}

func loginDocument(name, password string) string {
	return secretDocument("depot", name, "username: watcher, password: "+password)
}

// cameraDocument takes further lines of the spec. Without a secret, the login is in the URL.
func (r *rig) cameraDocument(id manifest.ID, secret string, lines ...string) string {
	url := r.camera.URL()
	if secret == "" {
		url = strings.Replace(url, "://", "://watcher:"+password+"@", 1)
	}
	return document(id, fmt.Sprintf("spec:\n  camera: {url: %q, secret: %q}\n  %s", url, secret, strings.Join(lines, "\n  ")))
}

// edit merges JSON into a spec.
func (r *rig) edit(t *testing.T, id manifest.ID, spec string) {
	object := blank(id.Kind)
	object.SetNamespace(id.Scope)
	object.SetName(id.Name)
	require.NoError(t, r.Patch(t.Context(), object, kube.RawPatch(types.MergePatchType, []byte(`{"spec": `+spec+`}`))))
}

func (r *rig) status(t *testing.T, id manifest.ID) (found status, current bool) {
	object := blank(id.Kind)
	require.NoError(t, r.Get(t.Context(), kube.ObjectKey{Namespace: id.Scope, Name: id.Name}, object))
	stored, _ := object.Object["status"].(map[string]any)
	require.NoError(t, runtime.DefaultUnstructuredConverter.FromUnstructured(stored, &found))
	return found, found.ObservedGeneration == object.GetGeneration()
}

// await waits for a status of the present spec, written as "PHASE REASON: MESSAGE", to match a regular expression.
func (r *rig) await(t *testing.T, id manifest.ID, pattern string) {
	t.Helper()
	line, last := regexp.MustCompile("^"+pattern), ""
	defer func() {
		if t.Failed() {
			t.Logf("%s was last %q", id, last)
		}
	}()
	reeltest.Eventually(t, fmt.Sprintf("%s to be %q", id, pattern), func() bool {
		time.Sleep(50 * time.Millisecond)
		found, current := r.status(t, id)
		if current {
			last = found.Phase + " " + found.Conditions[0].Reason + ": " + found.Message
		}
		return current && line.MatchString(last)
	})
}

const running = "Running Running"

func (r *rig) inReel(t *testing.T, id manifest.ID) (held api.Resource) {
	t.Helper()
	r.reel.JSON(t, http.MethodGet, pathOf(id), "", &held)
	return held
}

// interruptions counts how often Reel has ended a camera's recorder.
func (r *rig) interruptions(id manifest.ID) int {
	return strings.Count(r.output("reel"), "msg=stopped camera="+id.Scope+"/"+id.Name+" ")
}

func (r *rig) awaitGoneFromReel(t *testing.T, id manifest.ID) {
	t.Helper()
	reeltest.Eventually(t, id.String()+" to go", func() bool { return r.reel.Do(t, http.MethodGet, pathOf(id), "").Status == http.StatusNotFound })
}

func (r *rig) awaitVideo(t *testing.T, scope, stream string) {
	t.Helper()
	reeltest.Eventually(t, "video in "+stream, func() bool {
		return strings.Contains(r.reel.Do(t, http.MethodGet, "/scopes/"+scope+"/streams/"+stream+"/m3u8", "").Body, "#EXTINF")
	})
}
