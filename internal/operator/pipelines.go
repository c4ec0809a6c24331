package operator

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"reflect"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kube "sigs.k8s.io/controller-runtime/pkg/client"

	"reel/internal/manifest"
)

const (
	// revisionAnnotation tells whether a workload is up to date. Its spec cannot, as Kubernetes adds defaults.
	revisionAnnotation = "reel-operator/revision"
	// A command that keeps dying must never count as running.
	settleSeconds = 2
)

// workloads lists the namespace's StatefulSets and Jobs by name, whoever made them.
func (n *namespace) workloads(ctx context.Context) (map[string][]kube.Object, error) {
	var sets appsv1.StatefulSetList
	var jobs batchv1.JobList
	if err := cmp.Or(n.kube.List(ctx, &sets), n.kube.List(ctx, &jobs)); err != nil {
		return nil, err
	}
	byName := map[string][]kube.Object{}
	for i, set := range sets.Items {
		byName[set.Name] = append(byName[set.Name], &sets.Items[i])
	}
	for i, job := range jobs.Items {
		byName[job.Name] = append(byName[job.Name], &jobs.Items[i])
	}
	return byName, nil
}

func isActive(workload kube.Object) bool {
	if set, is := workload.(*appsv1.StatefulSet); is {
		return *set.Spec.Replicas > 0 || set.Status.Replicas > 0
	}
	return workload.(*batchv1.Job).Status.CompletionTime == nil
}

func (n *namespace) syncPipeline(ctx context.Context, pipeline *object, ofName []kube.Object, writing writers) {
	var present, wanted kube.Object
	if pipeline.obstacle == nil {
		wanted, pipeline.obstacle = n.workloadFor(ctx, pipeline, writing)
	}
	for _, workload := range ofName {
		if metav1.IsControlledBy(workload, pipeline) {
			present = workload
		} else if sameKind(workload, wanted) {
			wanted, pipeline.obstacle = nil, because(reasonConflict, "there is another %s of this name: delete it, or choose another name", reflect.TypeOf(workload).Elem().Name())
		}
	}
	if present != nil {
		pipeline.observed = n.observeWorkload(ctx, present)
	} else if pipeline.stopped() {
		pipeline.observed.phase = phaseStopped
	}
	changed, err := n.change(ctx, pipeline, present, wanted)
	// The others only show that the cache is behind.
	if err != nil && !apierrors.IsAlreadyExists(err) && !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) {
		pipeline.obstacle = because(reasonRefused, "%v", err)
		return
	}
	if changed {
		pipeline.observed = observation{phase: phasePending}
	}
	if wanted != nil && pipeline.resource.Runs() && pipeline.observed.phase != phaseCompleted {
		writing.add(pipeline.id, streamsOf(pipeline.resource))
	}
}

func sameKind(a, b kube.Object) bool { return reflect.TypeOf(a) == reflect.TypeOf(b) }

// change takes one step from the present workload to the wanted one. Either may be nil.
func (n *namespace) change(ctx context.Context, pipeline *object, present, wanted kube.Object) (changed bool, err error) {
	set, isSet := present.(*appsv1.StatefulSet)
	wantedSet, wantsSet := wanted.(*appsv1.StatefulSet)
	upToDate := sameKind(present, wanted) && wanted != nil && present.GetAnnotations()[revisionAnnotation] == wanted.GetAnnotations()[revisionAnnotation]
	switch {
	case present == nil && (wanted == nil || !wantsSet && pipeline.stopped()):
		return false, nil
	case present == nil:
		return true, n.kube.Create(ctx, wanted)
	case present.GetDeletionTimestamp() != nil:
		return true, nil
	case isSet && wantsSet:
		if upToDate && *set.Spec.Replicas == *wantedSet.Spec.Replicas {
			return false, nil
		}
		for name, value := range wanted.GetAnnotations() {
			metav1.SetMetaDataAnnotation(&set.ObjectMeta, name, value)
		}
		set.Spec.Replicas, set.Spec.Template = wantedSet.Spec.Replicas, wantedSet.Spec.Template
		return true, n.kube.Update(ctx, set)
	case upToDate || wanted == nil && (!pipeline.stopped() || isSet && *set.Spec.Replicas == 0):
		return false, nil
	case isSet && wanted == nil:
		set.Spec.Replicas = new(int32(0))
		return true, n.kube.Update(ctx, set)
	}
	// A Job cannot be edited. In the foreground, it stays until its pods are gone, and so two never overlap.
	return true, n.kube.Delete(ctx, present, kube.PropagationPolicy(metav1.DeletePropagationForeground), kube.Preconditions{UID: new(present.GetUID())})
}

// workloadFor is a StatefulSet, or a Job for a command that runs once, which a StatefulSet would run again.
func (n *namespace) workloadFor(ctx context.Context, pipeline *object, writing writers) (kube.Object, *obstacle) {
	spec := pipeline.resource.Spec
	secrets, obstacle := n.secretsFingerprint(ctx, pipeline.resource)
	if obstacle = cmp.Or(obstacle, writing.conflict(pipeline.resource)); obstacle != nil {
		return nil, obstacle
	}
	pod, err := podFor(n.template, pipeline.resource, secrets)
	if err != nil {
		return nil, because(reasonInvalid, "%v", err)
	}
	selected := map[string]string{pipelineLabel: pipeline.id.Name}
	metadata := metav1.ObjectMeta{
		Name: pipeline.id.Name, Namespace: n.name, Labels: selected,
		Annotations: map[string]string{revisionAnnotation: fingerprint(pod), streamsAnnotation: strings.Join(streamsOf(pipeline.resource), " ")},
		OwnerReferences: []metav1.OwnerReference{{
			APIVersion: pipeline.GetAPIVersion(), Kind: pipeline.GetKind(), Name: pipeline.GetName(), UID: pipeline.GetUID(), Controller: new(true),
		}},
	}
	if spec.RestartPolicy == manifest.OnFailure {
		// Only an edit runs it again: neither a new password nor an upgrade of Reel does.
		metadata.Annotations[revisionAnnotation] = fmt.Sprint(pipeline.GetGeneration())
		pod.Spec.RestartPolicy = corev1.RestartPolicyOnFailure
		return &batchv1.Job{ObjectMeta: metadata, Spec: batchv1.JobSpec{
			Template: *pod, BackoffLimit: new(int32(math.MaxInt32)), PodReplacementPolicy: new(batchv1.Failed),
		}}, nil
	}
	replicas := int32(min(*cmp.Or(spec.Replicas, new(int64(1))), math.MaxInt32))
	if pipeline.stopped() {
		replicas = 0
	}
	return &appsv1.StatefulSet{ObjectMeta: metadata, Spec: appsv1.StatefulSetSpec{
		Replicas: &replicas, Selector: &metav1.LabelSelector{MatchLabels: selected}, Template: *pod, MinReadySeconds: settleSeconds,
		// In order, a pod that never gets ready would not be replaced by the edit that mends it.
		PodManagementPolicy: appsv1.ParallelPodManagement,
	}}, nil
}
