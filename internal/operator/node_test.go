package operator

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	kube "sigs.k8s.io/controller-runtime/pkg/client"

	"reel/gstplugin/gsttest"
	"reel/internal/reeltest"
	"reel/internal/version"
)

// node stands in for the kubelet and the image. It runs each pod's command as a process of this machine,
// with folders for its volumes and loopback addresses for its ports and Services, and reports how it goes.
type node struct {
	*cluster
	t *testing.T
	// addresses maps a port of the chart's, such as ":3030", to one on loopback.
	addresses map[string]string
	tasks     map[types.UID]*task

	mutex   sync.Mutex
	started []*reeltest.Process
}

type task struct {
	*reeltest.Process
	stopSignal syscall.Signal
	reported   bool
}

func startNode(t *testing.T, c *cluster) *node {
	n := &node{cluster: c, t: t, tasks: map[types.UID]*task{}, addresses: map[string]string{}}
	for _, port := range []string{":3030", ":8554", ":8555"} {
		n.addresses[port] = freeAddress(t)
	}
	var running sync.WaitGroup
	running.Go(func() {
		for ctx := t.Context(); ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
			if err := n.sync(ctx); ctx.Err() == nil {
				assert.NoError(t, err)
			}
		}
	})
	t.Cleanup(running.Wait)
	return n
}

func (n *node) sync(ctx context.Context) error {
	var pods corev1.PodList
	if err := n.List(ctx, &pods); err != nil {
		return err
	}
	wanted := map[types.UID]bool{}
	for _, pod := range pods.Items {
		wanted[pod.UID] = pod.DeletionTimestamp == nil
	}
	for uid, task := range n.tasks {
		if !wanted[uid] {
			if task.Process != nil {
				_ = task.Process.Process.Signal(task.stopSignal) // it may have ended
				<-task.Exited()
			}
			delete(n.tasks, uid)
		}
	}
	for _, pod := range pods.Items {
		if wanted[pod.UID] {
			if err := n.syncPod(ctx, &pod); kube.IgnoreNotFound(err) != nil {
				return err
			}
		}
	}
	return nil
}

// syncPod restarts nothing: a container that has ended stays in its back-off.
func (n *node) syncPod(ctx context.Context, pod *corev1.Pod) (err error) {
	before, container, running := pod.DeepCopy(), pod.Spec.Containers[0], n.tasks[pod.UID]
	state, ready := corev1.ContainerStatus{Name: container.Name, Image: container.Image}, corev1.ConditionFalse
	switch {
	case running == nil && container.Image != "reel:"+version.Number:
		n.tasks[pod.UID] = &task{reported: true}
		state.State.Waiting = &corev1.ContainerStateWaiting{Reason: "ImagePullBackOff", Message: "Back-off pulling image " + container.Image}
	case running == nil:
		if n.tasks[pod.UID], err = n.run(ctx, pod); err != nil {
			delete(n.tasks, pod.UID)
			return err
		}
		pod.Status.Phase, ready, state.Ready, state.State.Running = corev1.PodRunning, corev1.ConditionTrue, true, &corev1.ContainerStateRunning{}
	case running.reported || !isClosed(running.Exited()):
		return nil
	default:
		running.reported = true
		ended := &corev1.ContainerStateTerminated{ExitCode: int32(running.ProcessState.ExitCode()), Reason: "Error", Message: running.Stderr()}
		if ended.ExitCode == 0 && pod.Spec.RestartPolicy == corev1.RestartPolicyOnFailure {
			pod.Status.Phase, state.State.Terminated = corev1.PodSucceeded, ended
		} else {
			state.State.Waiting, state.LastTerminationState.Terminated = &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}, ended
		}
	}
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{state}
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: ready, LastTransitionTime: metav1.Now()}}
	return n.Status().Patch(ctx, pod, kube.MergeFrom(before))
}

func isClosed(channel <-chan struct{}) bool {
	select {
	case <-channel:
		return true
	default:
		return false
	}
}

var kubeletReference = regexp.MustCompile(`\$\$|\$\([^)]*\)`)

// expand follows the documentation of Container.Command.
func expand(text string, variables map[string]string) string {
	return kubeletReference.ReplaceAllStringFunc(text, func(match string) string {
		if match == "$$" {
			return "$"
		}
		if value, found := variables[match[2:len(match)-1]]; found {
			return value
		}
		return match
	})
}

var serviceOrPort = regexp.MustCompile(`([\w.-]+\.svc|^)(:\d+)$`)

func (n *node) run(ctx context.Context, pod *corev1.Pod) (*task, error) {
	container := pod.Spec.Containers[0]
	paths, err := n.mount(ctx, pod)
	if err != nil {
		return nil, err
	}
	variables, env := map[string]string{}, []string{"REEL_INTERVAL=200ms"}
	for _, variable := range container.Env {
		value := serviceOrPort.ReplaceAllStringFunc(paths.Replace(expand(variable.Value, variables)), func(match string) string {
			return n.addresses[match[strings.LastIndex(match, ":"):]]
		})
		if from := variable.ValueFrom; from != nil {
			var secret corev1.Secret
			if err := n.Get(ctx, kube.ObjectKey{Namespace: pod.Namespace, Name: from.SecretKeyRef.Name}, &secret); err != nil {
				return nil, err
			}
			value = string(secret.Data[from.SecretKeyRef.Key])
		}
		variables[variable.Name], env = value, append(env, variable.Name+"="+value)
	}
	if automount := pod.Spec.AutomountServiceAccountToken; automount == nil || *automount {
		account, request := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Spec.ServiceAccountName}}, &authenticationv1.TokenRequest{}
		if err := n.SubResource("token").Create(ctx, account, request); err != nil {
			return nil, err
		}
		env = append(env, "KUBECONFIG="+n.kubeconfig(n.t, pod.Name, request.Status.Token))
	}
	var words []string
	for _, word := range container.Command {
		words = append(words, expand(word, variables))
	}
	if strings.HasPrefix(words[0], "reel") {
		words[0] = filepath.Join(reeltest.Root(), "bin", words[0])
	}
	command, err := gsttest.Command(env, words[0], words[1:]...)
	if err != nil {
		return nil, err
	}
	started := &task{Process: reeltest.Start(n.t, command), stopSignal: syscall.SIGTERM}
	if container.Lifecycle != nil && fmt.Sprint(container.Lifecycle.PreStop.Exec.Command) == "[sh -c kill -INT 1]" {
		started.stopSignal = syscall.SIGINT
	}
	n.mutex.Lock()
	defer n.mutex.Unlock()
	n.started = append(n.started, started.Process)
	return started, nil
}

// mount fills a folder for each volume, and returns what turns the container's paths into those.
func (n *node) mount(ctx context.Context, pod *corev1.Pod) (*strings.Replacer, error) {
	folders := map[string]string{}
	for _, volume := range pod.Spec.Volumes {
		folder := filepath.Join("pods", string(pod.UID), volume.Name)
		var secret corev1.Secret
		var configMap corev1.ConfigMap
		var err error
		switch {
		case volume.PersistentVolumeClaim != nil:
			folder = filepath.Join("claims", volume.PersistentVolumeClaim.ClaimName)
		case volume.Secret != nil:
			err = n.Get(ctx, kube.ObjectKey{Namespace: pod.Namespace, Name: volume.Secret.SecretName}, &secret)
		case volume.ConfigMap != nil:
			err = n.Get(ctx, kube.ObjectKey{Namespace: pod.Namespace, Name: volume.ConfigMap.Name}, &configMap)
		}
		if err != nil {
			return nil, err
		}
		for name, content := range secret.Data {
			n.write(n.t, filepath.Join(folder, name), string(content))
		}
		for name, content := range configMap.Data {
			n.write(n.t, filepath.Join(folder, name), content)
		}
		folders[volume.Name] = filepath.Join(n.folder, folder)
	}
	var pairs []string
	for _, mount := range pod.Spec.Containers[0].VolumeMounts {
		folder := filepath.Join(folders[mount.Name], mount.SubPath)
		require.NoError(n.t, os.MkdirAll(folder, 0o700))
		pairs = append(pairs, mount.MountPath, folder)
	}
	return strings.NewReplacer(pairs...), nil
}

// output is all that the runs of a program have printed.
func (n *node) output(program string) (text string) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	for _, process := range n.started {
		if filepath.Base(process.Path) == program {
			text += process.Stdout() + process.Stderr()
		}
	}
	return text
}

// runs reports whether there is a process whose command line ends so.
func (n *node) runs(command string) bool {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	return slices.ContainsFunc(n.started, func(process *reeltest.Process) bool {
		return strings.HasSuffix(process.String(), "/"+command) && !isClosed(process.Exited())
	})
}
