package manifest

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"reel/store"
)

const kindChoices = "CameraRecorderPipeline, GStreamerPipeline or Secret"

var variableName = regexp.MustCompile(`^[A-Za-z_][\w.-]*$`)

// complete fills in the defaults, and reports the first mistake.
func (r *Resource) complete(scope string) error {
	trim(&r.APIVersion, (*string)(&r.Kind), &r.Metadata.Name, &r.Metadata.Namespace)
	switch {
	case !slices.Contains(Kinds, r.Kind):
		return r.Problem("kind", "is missing: use %s", kindChoices)
	case r.APIVersion != "" && r.APIVersion != r.Kind.APIVersion():
		return r.Problem("apiVersion", "%.60q is not supported: use %s", r.APIVersion, r.Kind.APIVersion())
	case r.Metadata.Name == "":
		return r.Problem("metadata.name", "is missing: give the resource a name")
	case store.ValidateScope(r.Metadata.Name) != nil:
		return r.Problem("metadata.name", "%.80q is not a name: use only ASCII letters, digits, hyphens and dots, with no dot first", r.Metadata.Name)
	case scope != "" && r.Metadata.Namespace != "" && r.Metadata.Namespace != scope:
		return r.Problem("metadata.namespace", "is %.80q, but the scope asked for is %q: make them agree", r.Metadata.Namespace, scope)
	}
	r.APIVersion, r.Metadata.Namespace = r.Kind.APIVersion(), cmp.Or(r.Metadata.Namespace, scope, DefaultScope)
	if err := store.ValidateScope(r.Metadata.Namespace); err != nil {
		return r.Problem("metadata.namespace", "%v", err)
	}
	if r.Kind == KindSecret {
		return r.completeSecret()
	}
	if r.Spec == nil {
		return r.Problem("spec", "is missing: say what the %s should do", r.Kind.Noun())
	}
	if err := r.completeSpec(); err != nil {
		return err
	}
	if r.Kind == KindCamera {
		return r.completeCamera()
	}
	return r.CheckPipeline()
}

func trim(texts ...*string) {
	for _, text := range texts {
		*text = strings.TrimSpace(*text)
	}
}

// refuse reports the first of the fields that is present, though it belongs to another kind.
func (r *Resource) refuse(present map[string]bool) error {
	for _, field := range slices.Sorted(maps.Keys(present)) {
		if present[field] {
			return r.Problem(field, "does not belong in a %s: remove it", r.Kind)
		}
	}
	return nil
}

func (r *Resource) completeSecret() error {
	if err := r.refuse(map[string]bool{"spec": r.Spec != nil}); err != nil {
		return err
	}
	values := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(r.Data)) {
		plain, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(r.Data[key]), ""))
		if err != nil || !utf8.Valid(plain) {
			return r.Problem("data."+key, "is not text in base64: put plain text under stringData instead")
		}
		values[key] = string(plain)
	}
	maps.Copy(values, r.StringData)
	if r.Data, r.StringData = nil, values; len(values) == 0 {
		return r.Problem("stringData", "is missing: write, for example, stringData: {username: NAME, password: PASSWORD}")
	}
	if trim(&r.Type); r.Type == "kubernetes.io/basic-auth" && values["username"]+values["password"] == "" {
		return r.Problem("stringData", "a basic-auth secret needs the keys username and password")
	}
	return nil
}

func (r *Resource) completeSpec() error {
	spec := r.Spec
	if err := r.refuse(map[string]bool{"type": r.Type != "", "data": r.Data != nil, "stringData": r.StringData != nil}); err != nil {
		return err
	}
	trim(&spec.State, &spec.Image, &spec.RestartPolicy)
	switch strings.ToLower(spec.State) {
	case "", "running":
		spec.State = Running
	case "stopped":
		spec.State = Stopped
	default:
		return r.Problem("spec.state", "%.40q is unknown: use Running or Stopped", spec.State)
	}
	if err := r.checkContainer(); err != nil {
		return err
	}
	named := map[string]bool{}
	for i := range spec.Env {
		variable, field := &spec.Env[i], fmt.Sprintf("spec.env[%d]", i)
		trim(&variable.Name)
		switch source := variable.ValueFrom; {
		case !variableName.MatchString(variable.Name):
			return r.Problem(field+".name", "must be a variable's name, such as LOG_LEVEL")
		case named[variable.Name]:
			return r.Problem(field+".name", "%s is given twice: remove one", variable.Name)
		case source != nil && (variable.Value != "" || source.SecretKeyRef.Name == "" || source.SecretKeyRef.Key == ""):
			return r.Problem(field+".valueFrom", "write it as {secretKeyRef: {name: SECRET, key: KEY}}, in place of value")
		}
		named[variable.Name] = true
	}
	_, err := r.LogLevel()
	return err
}
