package operator

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	kube "sigs.k8s.io/controller-runtime/pkg/client"

	"reel/internal/manifest"
)

// No controller empties namespaces here, so the camera's object outlives the operator's role.
func (r *rig) deletedNamespace(t *testing.T) {
	leaveInReel := func(id manifest.ID) {
		r.reel.Apply(t, fmt.Sprintf("kind: %s\nmetadata: {namespace: %s, name: %s, labels: {%s: %[2]s/%[3]s}}\nspec: {state: Stopped, camera: {address: 127.0.0.1}}",
			id.Kind, id.Scope, id.Name, sourceLabel))
	}
	camera, foreign, forbidden := cameraID("closed", "door"), cameraID("closed", "console"), cameraID("revoked", "door")
	leaveInReel(forbidden)
	r.reel.Apply(t, r.cameraDocument(foreign, "", "state: Stopped"))
	r.apply(t, secretDocument("closed", "door", "username: watcher, password: "+password), r.cameraDocument(camera, "door"))
	r.await(t, camera, running)

	r.succeed(t, "kubectl delete namespace closed --wait=false")
	r.succeed(t, "kubectl delete rolebinding reel-operator -n closed")
	r.awaitGoneFromReel(t, camera)
	r.awaitGoneFromReel(t, manifest.ID{Kind: manifest.KindSecret, Scope: "closed", Name: "door"})

	t.Log("What is found once the namespace has gone altogether is removed too")
	var closed corev1.Namespace
	require.NoError(t, r.Get(t.Context(), kube.ObjectKey{Name: "closed"}, &closed))
	closed.Spec.Finalizers = nil
	require.NoError(t, r.SubResource("finalize").Update(t.Context(), &closed))
	assert.Contains(t, r.fail(t, "kubectl get namespace closed"), "not found")
	leaveInReel(camera)
	r.awaitGoneFromReel(t, camera)

	for _, kept := range []manifest.ID{foreign, forbidden} {
		assert.Equal(t, http.StatusOK, r.reel.Do(t, http.MethodGet, pathOf(kept), "").Status, kept)
	}
}

func TestOnlyTheAPIServerCanCallANamespaceDeleted(t *testing.T) {
	const refusal = `{"kind": "Status", "apiVersion": "v1", "status": "Failure", "reason": %q, "code": %d}`
	for _, reply := range []struct {
		status     int
		kind, body string
		deleted    bool
	}{
		{http.StatusNotFound, "application/json", fmt.Sprintf(refusal, "NotFound", http.StatusNotFound), true},
		{http.StatusForbidden, "application/json", fmt.Sprintf(refusal, "Forbidden", http.StatusForbidden), false},
		{http.StatusNotFound, "text/html", "<h1>Not Found</h1>", false},
		{http.StatusNotFound, "application/json", `{"message": "no route"}`, false},
		{http.StatusBadGateway, "text/plain", "no upstream", false},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", reply.kind)
			w.WriteHeader(reply.status)
			fmt.Fprint(w, reply.body)
		}))
		t.Cleanup(server.Close)
		n := &namespace{name: "yard", namespaces: corev1client.NewForConfigOrDie(&rest.Config{Host: server.URL}).Namespaces()}
		assert.Equal(t, reply.deleted, n.isDeleted(t.Context()), reply.body)
	}
}
