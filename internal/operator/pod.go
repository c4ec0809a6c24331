package operator

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/yaml"

	"reel/internal/manifest"
)

const (
	// pipelineLabel holds the name of a pod's pipeline.
	pipelineLabel = "reel-operator/pipeline"
	// secretsAnnotation changes with the values that a pod takes from Secrets, which restarts it.
	secretsAnnotation = "reel-operator/secrets"
	usualProbePort    = 8080
)

func readPodTemplate(file string) (*corev1.PodTemplateSpec, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	template := &corev1.PodTemplateSpec{}
	if err := yaml.UnmarshalStrict(text, template); err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	if len(template.Spec.Containers) == 0 || template.Spec.Containers[0].Image == "" {
		return nil, fmt.Errorf("%s: spec.containers needs a first container with an image", file)
	}
	return template, nil
}

func fingerprint(value any) string {
	encoded, _ := json.Marshal(value) // it is made of what came from JSON
	sum := sha256.Sum256(encoded)
	return fmt.Sprintf("%x", sum[:12])
}

// secretsFingerprint is salted with the Secrets' UIDs, so that whoever may read only pods cannot try passwords against it.
func (n *namespace) secretsFingerprint(ctx context.Context, pipeline *manifest.Resource) (string, *obstacle) {
	var values [][]byte
	for _, needed := range neededKeys(pipeline) {
		secret, obstacle := n.secretWith(ctx, needed)
		if obstacle != nil {
			return "", obstacle
		}
		values = append(values, []byte(secret.UID), secret.Data[needed.key])
	}
	return fingerprint(values), nil
}

// podFor fills in the template's first container.
func podFor(template *corev1.PodTemplateSpec, pipeline *manifest.Resource, secrets string) (_ *corev1.PodTemplateSpec, err error) {
	pod := template.DeepCopy()
	metav1.SetMetaDataLabel(&pod.ObjectMeta, pipelineLabel, pipeline.Metadata.Name)
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, secretsAnnotation, secrets)
	container := &pod.Spec.Containers[0]
	if image := pipeline.CustomImage(); image != "" {
		container.Image, container.ImagePullPolicy = image, ""
	}
	container.ImagePullPolicy = cmp.Or(corev1.PullPolicy(pipeline.Spec.PullPolicy), container.ImagePullPolicy)
	if given := pipeline.Spec.Resources; given != nil {
		container.Resources = corev1.ResourceRequirements{}
		if container.Resources.Requests, err = quantities(pipeline, "requests", given.Requests); err != nil {
			return nil, err
		}
		if container.Resources.Limits, err = quantities(pipeline, "limits", given.Limits); err != nil {
			return nil, err
		}
	}
	setVariable(container, corev1.EnvVar{Name: manifest.ScopeVariable, Value: pipeline.Metadata.Namespace})
	addProbes(container, pipeline.Probe())
	addCommand(container, pipeline)
	return pod, nil
}

func quantities(pipeline *manifest.Resource, field string, given map[string]string) (corev1.ResourceList, error) {
	list := corev1.ResourceList{}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		quantity, err := resource.ParseQuantity(strings.TrimSpace(given[name]))
		if err != nil {
			return nil, pipeline.Problem("spec.resources."+field+"."+name, "%.40q is not a quantity such as 0.5, 100m or 200Mi", given[name])
		}
		list[corev1.ResourceName(name)] = quantity
	}
	return list, nil
}

func setVariable(container *corev1.Container, variable corev1.EnvVar) {
	container.Env = append(slices.DeleteFunc(container.Env, func(other corev1.EnvVar) bool { return other.Name == variable.Name }), variable)
}

func addProbes(container *corev1.Container, given *manifest.LivenessProbe) {
	if given == nil {
		return
	}
	port := int(cmp.Or(given.Port, usualProbePort))
	setVariable(container, corev1.EnvVar{Name: "HEALTH_CHECK_ENABLED", Value: "true"})
	setVariable(container, corev1.EnvVar{Name: "HEALTH_CHECK_PORT", Value: strconv.Itoa(port)})
	setVariable(container, corev1.EnvVar{Name: "HEALTH_CHECK_LISTEN", Value: ":" + strconv.Itoa(port)})
	whole := func(seconds float64) int32 { return int32(math.Ceil(seconds)) }
	container.ReadinessProbe = &corev1.Probe{
		ProbeHandler:  corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: "/ishealthy", Port: intstr.FromInt(port)}},
		PeriodSeconds: whole(given.PeriodSeconds), TimeoutSeconds: whole(given.TimeoutSeconds),
		FailureThreshold: int32(min(given.FailureThreshold, math.MaxInt32)),
	}
	container.LivenessProbe = container.ReadinessProbe.DeepCopy()
	container.LivenessProbe.InitialDelaySeconds = whole(*given.InitialDelaySeconds)
}

// The kubelet expands $(NAME) in commands and variables, and takes $$ for $. No command can hold a NUL, so it marks a $ that is meant so.
var forKubelet = strings.NewReplacer("$", "$$", "\x00", "$")

// addCommand leaves each ${NAME} of spec.env for the kubelet to fill in, so that no value of a Secret is written into the pod.
func addCommand(container *corev1.Container, pipeline *manifest.Resource) {
	references := map[string]string{}
	for _, variable := range pipeline.Spec.Env {
		references[variable.Name] = "\x00(" + variable.Name + ")"
		entry := corev1.EnvVar{Name: variable.Name, Value: forKubelet.Replace(variable.Value)}
		if from := variable.ValueFrom; from != nil {
			entry.ValueFrom = &corev1.EnvVarSource{SecretKeyRef: &corev1.SecretKeySelector{
				LocalObjectReference: corev1.LocalObjectReference{Name: from.SecretKeyRef.Name}, Key: from.SecretKeyRef.Key,
			}}
		}
		setVariable(container, entry)
	}
	for _, word := range pipeline.Command(references) {
		container.Command = append(container.Command, forKubelet.Replace(word))
	}
	// gst-launch closes its recording only on SIGINT, and as process 1 it never sees the kubelet's SIGTERM.
	if len(container.Command) > 0 && strings.HasPrefix(path.Base(container.Command[0]), "gst-launch") {
		container.Lifecycle = &corev1.Lifecycle{PreStop: &corev1.LifecycleHandler{Exec: &corev1.ExecAction{Command: []string{"sh", "-c", "kill -INT 1"}}}}
	}
}
