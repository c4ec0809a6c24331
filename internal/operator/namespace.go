package operator

import (
	"context"
	"log/slog"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/events"
	kube "sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"reel/internal/api"
	"reel/internal/client"
	"reel/internal/manifest"
)

const (
	// A namespace with thousands of cameras rests this many times as long as its pass took.
	restFactor  = 5
	longestRest = 30 * time.Second
)

// namespace is reconciled as a whole, by one goroutine: that takes two calls to Reel however many cameras there are.
type namespace struct {
	name     string
	interval time.Duration
	template *corev1.PodTemplateSpec
	reel     client.Client
	kube     kube.Client
	events   events.EventRecorder
	logger   *slog.Logger
	// namespaces works without the role in this one.
	namespaces corev1client.NamespaceInterface

	// held is what Reel had in the scope when it last answered, without the passwords.
	held map[manifest.ID]api.Resource
	away bool
	// sent is what Reel has accepted since sentSince, with them.
	sent      manifest.Set
	sentSince time.Time
}

// Reconcile makes one pass. What goes wrong with an object is in its status, and the next pass tries again.
func (n *namespace) Reconcile(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
	started := time.Now()
	cameras, err := n.objects(ctx, manifest.KindCamera)
	if err != nil {
		return reconcile.Result{}, err
	}
	pipelines, err := n.objects(ctx, manifest.KindPipeline)
	if err != nil {
		return reconcile.Result{}, err
	}
	workloads, err := n.workloads(ctx)
	if err != nil {
		return reconcile.Result{}, err
	}
	writers := writersAmong(workloads)
	n.syncCameras(ctx, cameras, writers)
	n.addCameraWriters(writers)
	camerasKnown := !n.away && !slices.ContainsFunc(cameras, (*object).awaitsReel)
	for _, pipeline := range pipelines {
		if pipeline.obstacle == nil && !camerasKnown && wouldTakeStream(pipeline.resource, workloads[pipeline.id.Name]) {
			pipeline.obstacle = because(reasonUnavailable, "it waits for Reel, where a camera may be writing its stream")
		}
		n.syncPipeline(ctx, pipeline, workloads[pipeline.id.Name], writers)
	}
	n.writeStatuses(ctx, slices.Concat(cameras, pipelines))
	return reconcile.Result{RequeueAfter: max(n.interval, min(restFactor*time.Since(started), longestRest))}, nil
}
