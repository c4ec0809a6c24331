package operator

import (
	"cmp"
	"context"
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	kube "sigs.k8s.io/controller-runtime/pkg/client"

	"reel/internal/manifest"
)

const (
	phasePending   = "Pending"
	phaseRunning   = "Running"
	phaseCompleted = "Completed"
	phaseStopped   = "Stopped"
	phaseFailed    = "Failed"
	phaseUnknown   = "Unknown"

	// An event's note may have 1 kB.
	longestMessage = 1000
	statusWriters  = 8
)

// observation is how a recorder or a pipeline's pods are doing.
type observation struct{ phase, detail string }

type status struct {
	Phase              string             `json:"phase"`
	Message            string             `json:"message,omitempty"`
	Streams            string             `json:"streams,omitempty"`
	ObservedGeneration int64              `json:"observedGeneration"`
	Conditions         []metav1.Condition `json:"conditions"`
}

// printable makes one line without passwords, as errors of Kubernetes and of container runtimes quote what they were given.
func printable(text string) string {
	text = strings.ReplaceAll(manifest.MaskText(text), "\n", "; ")
	return strings.ToValidUTF8(text[:min(len(text), longestMessage)], "")
}

func (o *object) nextStatus(former status) status {
	next := status{Phase: o.observed.phase, Message: o.observed.detail, ObservedGeneration: o.GetGeneration(), Conditions: slices.Clone(former.Conditions)}
	if o.resource != nil {
		next.Streams = strings.Join(streamsOf(o.resource), ",")
	}
	ready := metav1.Condition{Type: "Ready", Status: metav1.ConditionFalse, Reason: next.Phase, ObservedGeneration: next.ObservedGeneration}
	switch {
	case o.obstacle != nil:
		ready.Reason, next.Message, next.Phase = o.obstacle.reason, o.obstacle.message, cmp.Or(next.Phase, phaseFailed)
		if next.Phase == phaseRunning {
			next.Message += " (it runs on as it was)"
		}
	case next.Phase == phaseRunning || next.Phase == phaseCompleted:
		ready.Status = metav1.ConditionTrue
	}
	if next.Phase == phaseUnknown {
		ready.Status = metav1.ConditionUnknown
	}
	next.Message = printable(strings.TrimPrefix(next.Message, o.id.Kind.Noun()+" "+o.id.Name+": "))
	ready.Message = next.Message
	meta.SetStatusCondition(&next.Conditions, ready)
	return next
}

// writeStatuses writes only what has changed. A status holds no counters, so a healthy camera costs etcd nothing.
func (n *namespace) writeStatuses(ctx context.Context, objects []*object) {
	var group errgroup.Group
	group.SetLimit(statusWriters)
	for _, o := range objects {
		var former status
		stored, _ := o.Object["status"].(map[string]any)
		_ = runtime.DefaultUnstructuredConverter.FromUnstructured(stored, &former) // one that does not fit is replaced
		if next := o.nextStatus(former); !reflect.DeepEqual(former, next) {
			group.Go(func() error { return n.writeStatus(ctx, o, former, next) })
		}
	}
	if err := group.Wait(); err != nil && ctx.Err() == nil {
		n.logger.Warn("cannot write a status", "error", err)
	}
}

func (n *namespace) writeStatus(ctx context.Context, o *object, former, next status) error {
	patch, err := json.Marshal([]map[string]any{{"op": "add", "path": "/status", "value": next}})
	if err != nil {
		return err
	}
	if err := n.kube.Status().Patch(ctx, o.DeepCopy(), kube.RawPatch(types.JSONPatchType, patch)); err != nil {
		return kube.IgnoreNotFound(err)
	}
	ready, was := meta.FindStatusCondition(next.Conditions, "Ready"), meta.FindStatusCondition(former.Conditions, "Ready")
	// Reel's absence would be one event for each camera.
	if was != nil && was.Reason == ready.Reason || ready.Reason == phasePending || ready.Reason == reasonUnavailable {
		return nil
	}
	kind := corev1.EventTypeNormal
	if o.obstacle != nil || next.Phase == phaseFailed {
		kind = corev1.EventTypeWarning
	}
	n.events.Eventf(o.Unstructured, nil, kind, ready.Reason, "Reconcile", "%s", cmp.Or(next.Message, next.Phase))
	return nil
}
