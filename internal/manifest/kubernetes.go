package manifest

import (
	"encoding/json"
	"regexp"
)

var builtInImage = regexp.MustCompile(`^\{\s*runtime:\s*gstreamer[\w.-]*\s*\}$`)

// FromKubernetes checks the spec of an object that Kubernetes holds, where a pipeline may have an image and replicas.
func FromKubernetes(id ID, spec any) (*Resource, error) {
	text, err := json.Marshal(map[string]any{"kind": id.Kind, "metadata": Metadata{Name: id.Name}, "spec": spec})
	if err != nil {
		return nil, err
	}
	p := &parser{scope: id.Scope, kubernetes: true, seen: Set{}}
	if p.file(File{Text: text}); len(p.problems) > 0 {
		return nil, Join(p.problems)
	}
	return p.resources[0], nil
}

// CustomImage is spec.image, unless that stands for the built-in one.
func (r *Resource) CustomImage() string {
	if builtInImage.MatchString(r.Spec.Image) {
		return ""
	}
	return r.Spec.Image
}

func (r *Resource) checkContainer() error {
	onKubernetes, replicas := r.origin.kubernetes, r.Spec.Replicas
	switch single := replicas == nil || *replicas == 1; {
	case !onKubernetes && r.CustomImage() != "":
		return r.Problem("spec.image", "the custom image %.100q can run only on Kubernetes: remove the field to use this machine's programs", r.Spec.Image)
	case single:
	case !onKubernetes:
		return r.Problem("spec.replicas", "must be 1 outside Kubernetes: to run none, write state: Stopped")
	case *replicas < 1:
		return r.Problem("spec.replicas", "must be 1 or more: to run none, write state: Stopped")
	case r.Kind == KindCamera || len(r.sinkStreams()) > 0:
		return r.Problem("spec.replicas", "must be 1, as a stream has only one writer")
	case r.Spec.RestartPolicy == OnFailure:
		return r.Problem("spec.replicas", "must be 1 for a command that runs once")
	}
	return nil
}
