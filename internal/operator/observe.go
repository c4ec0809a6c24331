package operator

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kube "sigs.k8s.io/controller-runtime/pkg/client"
)

func (n *namespace) observeWorkload(ctx context.Context, workload kube.Object) observation {
	kind := "job"
	switch w := workload.(type) {
	case *appsv1.StatefulSet:
		kind = "statefulset"
		switch wanted := *w.Spec.Replicas; {
		case wanted == 0 && w.Status.Replicas == 0:
			return observation{phase: phaseStopped}
		case wanted == 0:
			return observation{phasePending, "its pod is stopping"}
		case w.Status.ObservedGeneration < w.Generation:
			return observation{phase: phasePending}
		case w.Status.UpdatedReplicas == wanted && w.Status.AvailableReplicas == wanted:
			return observation{phase: phaseRunning}
		}
	case *batchv1.Job:
		if w.Status.CompletionTime != nil {
			return observation{phase: phaseCompleted}
		} else if ready := w.Status.Ready; ready != nil && *ready > 0 {
			return observation{phase: phaseRunning}
		}
	}
	var pods corev1.PodList
	if err := n.kube.List(ctx, &pods, kube.MatchingLabels{pipelineLabel: workload.GetName()}); err != nil {
		return observation{phaseUnknown, err.Error()}
	}
	own := slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool { return !metav1.IsControlledBy(&pod, workload) })
	if len(own) == 0 {
		return observation{phasePending, fmt.Sprintf("it has no pod yet; kubectl describe %s/%s says why", kind, workload.GetName())}
	}
	slices.SortFunc(own, func(a, b corev1.Pod) int { return strings.Compare(a.Name, b.Name) })
	for _, pod := range own {
		if trouble := troubleOf(&pod); trouble != "" && pod.DeletionTimestamp == nil {
			return observation{phaseFailed, "pod " + pod.Name + ": " + trouble}
		}
	}
	return observation{phasePending, "its pod is not ready yet"}
}

// troubleOf leaves out a container's last words, which may hold its passwords.
func troubleOf(pod *corev1.Pod) string {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Reason == corev1.PodReasonUnschedulable {
			return condition.Message
		}
	}
	for _, container := range pod.Status.ContainerStatuses {
		waiting, ended := container.State.Waiting, cmp.Or(container.State.Terminated, container.LastTerminationState.Terminated)
		switch {
		case container.Ready:
		case waiting != nil && !slices.Contains([]string{"ContainerCreating", "PodInitializing", "CrashLoopBackOff"}, waiting.Reason):
			return waiting.Reason + ": " + waiting.Message
		case ended == nil:
		case ended.ExitCode != 0:
			return fmt.Sprintf("the command failed (%s, exit status %d); kubectl logs has its output", ended.Reason, ended.ExitCode)
		case pod.Spec.RestartPolicy == corev1.RestartPolicyAlways:
			return "the command ended without an error (for one that should run once, set restartPolicy: OnFailure)"
		}
	}
	return ""
}
