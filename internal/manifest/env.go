package manifest

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"reel/internal/logbook"
)

// variable finds an entry of spec.env, and its field's path.
func (r *Resource) variable(name string) (value, field string) {
	i := slices.IndexFunc(r.Spec.Env, func(v Variable) bool { return v.Name == name })
	if i < 0 {
		return "", "spec.env"
	}
	return r.Spec.Env[i].Value, fmt.Sprintf("spec.env[%d]", i)
}

// Environment is spec.env with the values of secrets filled in.
func (r *Resource) Environment(all Set) (map[string]string, error) {
	values := map[string]string{}
	for i, variable := range r.Spec.Env {
		if values[variable.Name] = variable.Value; variable.ValueFrom == nil {
			continue
		}
		field, reference := fmt.Sprintf("spec.env[%d].valueFrom", i), variable.ValueFrom.SecretKeyRef
		secret, err := r.secret(all, field, reference.Name)
		if err != nil {
			return nil, err
		}
		value, found := secret[reference.Key]
		if values[variable.Name] = value; !found {
			return nil, r.Problem(field, "secret %s has no key %.80q: add it", reference.Name, reference.Key)
		}
	}
	return values, nil
}

func (r *Resource) secret(all Set, field, name string) (map[string]string, error) {
	secret := all[r.secretID(name)]
	if secret == nil {
		return nil, r.Problem(field, "there is no secret %.80q in scope %s: add it", name, r.Metadata.Namespace)
	}
	return secret.StringData, nil
}

// LogLevel is the most detailed level that spec.env asks for, by default info.
func (r *Resource) LogLevel() (slog.Level, error) {
	var levels []slog.Level
	for _, name := range []string{"LOG_LEVEL", "PRAVEGA_VIDEO_LOG"} {
		value, field := r.variable(name)
		for _, setting := range settings(value) {
			level, err := logbook.ParseLevel(setting)
			// A pipeline's program may have levels of its own.
			if err != nil && r.Kind == KindCamera {
				return 0, r.Problem(field, "%s: %v", name, err)
			}
			levels = append(levels, level)
		}
	}
	value, _ := r.variable("GST_DEBUG")
	for _, setting := range settings(value) {
		levels = append(levels, logbook.GStreamerLevel(setting))
	}
	if levels == nil {
		return slog.LevelInfo, nil
	}
	return slices.Min(levels), nil
}

// settings takes the levels out of a list such as "WARN,pravegasrc:LOG" or "warn,pravega_video=debug".
func settings(list string) (levels []string) {
	for entry := range strings.SplitSeq(list, ",") {
		if level := strings.TrimSpace(entry[strings.LastIndexAny(entry, ":=")+1:]); level != "" {
			levels = append(levels, level)
		}
	}
	return levels
}

// Warnings lists what is accepted, but will not do what its author may expect.
func (r *Resource) Warnings(all Set) (warnings []error) {
	switch r.Kind {
	case KindCamera:
		if _, err := r.Recorders(all); err != nil {
			warnings = append(warnings, err)
		}
		for i, variable := range r.Spec.Env {
			if !slices.Contains(recorderVariables, variable.Name) {
				warnings = append(warnings, r.Problem(fmt.Sprintf("spec.env[%d]", i), "%s has no effect on a camera", variable.Name))
			}
		}
	case KindPipeline:
		if _, err := r.Environment(all); err != nil {
			warnings = append(warnings, err)
		}
	}
	return warnings
}
