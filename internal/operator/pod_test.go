package operator

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"reel/internal/manifest"
)

func TestPodRunsTheCommandThatReelWould(t *testing.T) {
	text := rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{"$", "$$", "(", ")", "$(A)", "${A}", "${B}", "${PRAVEGA_SCOPE}", " ", "x", "é"}), 0, 8),
		func(parts []string) string { return strings.Join(parts, "") })
	rapid.Check(t, func(t *rapid.T) {
		pipeline, err := manifest.FromKubernetes(pipelineID("words"), manifest.Spec{
			Env:       []manifest.Variable{{Name: "A", Value: text.Draw(t, "A")}, {Name: manifest.Entrypoint, Value: "echo ${B}" + text.Draw(t, "command")}},
			Arguments: map[string]string{"B": text.Draw(t, "B")},
		})
		require.NoError(t, err)
		pod, err := podFor(&corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: make([]corev1.Container, 1)}}, pipeline, "")
		require.NoError(t, err)
		variables := map[string]string{}
		for _, variable := range pod.Spec.Containers[0].Env {
			variables[variable.Name] = expand(variable.Value, variables)
		}
		var words []string
		for _, word := range pod.Spec.Containers[0].Command {
			words = append(words, expand(word, variables))
		}
		env, err := pipeline.Environment(nil)
		require.NoError(t, err)
		assert.Equal(t, pipeline.Command(env), words)
		assert.Subset(t, variables, env)
	})
}

type schema struct {
	Properties map[string]schema
	Items      *schema
}

func (s schema) fields(path string, into map[string]bool) {
	for name, property := range s.Properties {
		into[path+"."+name] = true
		property.fields(path+"."+name, into)
	}
	if s.Items != nil {
		s.Items.fields(path, into)
	}
}

func fieldsOf(kind reflect.Type, path string, into map[string]bool) {
	switch kind.Kind() {
	case reflect.Pointer, reflect.Slice:
		fieldsOf(kind.Elem(), path, into)
	case reflect.Struct:
		for field := range kind.Fields() {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
				into[path+"."+name] = true
				fieldsOf(field.Type, path+"."+name, into)
			}
		}
	}
}

// Kubernetes drops a field that its CRD lacks.
func TestCRDsHaveEveryField(t *testing.T) {
	inCRDs, inGo := map[string]bool{}, map[string]bool{}
	for _, name := range []string{"camerarecorderpipelines.yaml", "gstreamerpipelines.yaml"} {
		text, err := os.ReadFile(filepath.Join(chart, "crds", name))
		require.NoError(t, err)
		var crd struct {
			Spec struct {
				Versions []struct {
					Schema struct{ OpenAPIV3Schema schema }
				}
			}
		}
		require.NoError(t, yaml.Unmarshal(text, &crd))
		crd.Spec.Versions[0].Schema.OpenAPIV3Schema.fields("", inCRDs)
	}
	fieldsOf(reflect.TypeFor[struct {
		Spec   manifest.Spec `json:"spec"`
		Status status        `json:"status"`
	}](), "", inGo)
	assert.Equal(t, inGo, inCRDs)
}
