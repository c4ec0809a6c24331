package manifest

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"reel/store"
)

// Entrypoint is the variable that holds a pipeline's command.
const Entrypoint = "ENTRYPOINT"

// ScopeVariable tells a pipeline its scope.
const ScopeVariable = "PRAVEGA_SCOPE"

// OnFailure, as a restart policy, leaves alone a pipeline that has succeeded.
const OnFailure = "OnFailure"

var placeholder = regexp.MustCompile(`\$\{(\w+)\}`)

// CheckPipeline reports the first mistake in a pipeline's spec.
func (r *Resource) CheckPipeline() error {
	spec := r.Spec
	if err := r.refuse(map[string]bool{"spec.camera": spec.Camera != nil, "spec.pravega": spec.Pravega != nil}); err != nil {
		return err
	}
	command, field := r.variable(Entrypoint)
	if strings.TrimSpace(command) == "" && r.CustomImage() == "" {
		return r.Problem(field, "has no command: add {name: %s, value: gst-launch-1.0 ...}", Entrypoint)
	}
	if !slices.Contains([]string{"", "Always", OnFailure}, spec.RestartPolicy) {
		return r.Problem("spec.restartPolicy", "%.40q is unknown: use Always or OnFailure", spec.RestartPolicy)
	}
	if probe := spec.LivenessProbe; probe != nil {
		const day = 86400
		times := []float64{probe.PeriodSeconds, probe.TimeoutSeconds}
		if probe.InitialDelaySeconds != nil {
			times = append(times, *probe.InitialDelaySeconds)
		}
		if slices.Min(times) < 0 || slices.Max(times) > day || probe.FailureThreshold < 0 || probe.Port < 0 || probe.Port > 65535 {
			return r.Problem("spec.livenessProbe", "has a number out of range: times go from 0 to %d seconds, and the port up to 65535", day)
		}
	}
	asked := r.Parameters()
	for _, name := range slices.Sorted(maps.Keys(spec.Arguments)) {
		if !slices.Contains(asked, name) {
			return r.Problem("spec.arguments", "the command has no ${%.80s} to fill in: remove it, or check its spelling", name)
		}
	}
	for _, name := range asked {
		if _, given := spec.Arguments[name]; !given && r.Runs() {
			return r.Problem(field, "${%s} has no value: add it to spec.env or spec.arguments, or apply with state: Stopped and start with %[1]s=VALUE", name)
		}
	}
	return nil
}

// Probe is the liveness probe with its default times filled in, or nil if it is off.
func (r *Resource) Probe() *LivenessProbe {
	given := r.Spec.LivenessProbe
	if given == nil || !given.Enabled {
		return nil
	}
	return &LivenessProbe{
		Enabled: true, Port: given.Port, InitialDelaySeconds: cmp.Or(given.InitialDelaySeconds, new(60.0)),
		PeriodSeconds: cmp.Or(given.PeriodSeconds, 10), TimeoutSeconds: cmp.Or(given.TimeoutSeconds, 5), FailureThreshold: cmp.Or(given.FailureThreshold, 3),
	}
}

// Parameters lists the ${NAME}s of a pipeline's command that spec.env does not fill.
func (r *Resource) Parameters() (names []string) {
	command, _ := r.variable(Entrypoint)
	for _, match := range placeholder.FindAllStringSubmatch(command, -1) {
		name := match[1]
		inEnv := slices.ContainsFunc(r.Spec.Env, func(v Variable) bool { return v.Name == name })
		if !inEnv && name != ScopeVariable && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// Command splits ENTRYPOINT at white space and then fills in each ${NAME}, so a value never becomes several arguments.
func (r *Resource) Command(env map[string]string) []string {
	values := map[string]string{ScopeVariable: r.Metadata.Namespace}
	maps.Copy(values, env)
	maps.Copy(values, r.Spec.Arguments)
	command, _ := r.variable(Entrypoint)
	words := strings.Fields(command)
	for i, word := range words {
		words[i] = placeholder.ReplaceAllStringFunc(word, func(match string) string { return values[match[2:len(match)-1]] })
	}
	return words
}

// sinkStreams finds the stream of each pravegasink that writes to the appliance's own store.
func (r *Resource) sinkStreams() (streams []store.Name) {
	env := map[string]string{}
	for _, variable := range r.Spec.Env {
		env[variable.Name] = variable.Value
	}
	if env["PRAVEGA_CONTROLLER_URI"] != "" {
		return nil
	}
	words := r.Command(env)
	for i, word := range words {
		if strings.TrimPrefix(word, "!") != "pravegasink" {
			continue
		}
		properties := map[string]string{}
		for _, property := range words[i+1:] {
			name, value, isProperty := strings.Cut(property, "=")
			if !isProperty {
				break
			}
			properties[name] = strings.Trim(value, `"'`)
		}
		if name, err := store.ParseName(properties["stream"]); err == nil && properties["controller"] == "" {
			streams = append(streams, name)
		}
	}
	return streams
}
