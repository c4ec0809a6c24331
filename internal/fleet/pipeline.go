package fleet

import (
	"context"
	"log/slog"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"reel/internal/manifest"
	"reel/internal/pipeline"
	"reel/retention"
)

// Hiding anything shorter than this would garble the output and still give it away.
const shortestMasked = 3

// A pipeline that names plugins of its own still needs Reel's.
const pluginPath = "GST_PLUGIN_PATH"

type command struct{ *pipeline.Pipeline }

func (f *Fleet) newPipeline(m *member, logger *slog.Logger) (work, error) {
	resource := m.resource
	own, err := resource.Environment(f.all)
	if err != nil {
		return nil, err
	}
	env := map[string]string{manifest.ScopeVariable: resource.Metadata.Namespace}
	maps.Copy(env, f.config.PipelineEnv)
	maps.Copy(env, own)
	delete(env, manifest.Entrypoint)
	if folders, given := own[pluginPath]; given {
		env[pluginPath] = strings.Trim(folders+":"+f.config.PipelineEnv[pluginPath], ":")
	}
	words := resource.Command(own)
	if words[0] == "reel" { // this very program, which need not be on the PATH
		if words[0], err = os.Executable(); err != nil {
			return nil, err
		}
	}
	return command{pipeline.New(pipeline.Config{
		Command: words, Env: env, Probe: probeOf(resource.Probe()),
		Once: resource.Spec.RestartPolicy == manifest.OnFailure, Output: m.log.Add, Mask: maskFor(resource, own), Logger: logger,
	})}, nil
}

// maskFor hides the passwords that a pipeline was given, as gst-launch -v prints its properties.
func maskFor(resource *manifest.Resource, env map[string]string) func(string) string {
	var passwords []string
	isSecret := resource.SecretNames()
	for _, variable := range resource.Spec.Env {
		if variable.ValueFrom != nil || isSecret(variable.Name) {
			passwords = append(passwords, strings.Split(env[variable.Name], "\n")...)
		}
	}
	for name, value := range resource.Spec.Arguments {
		if isSecret(name) {
			passwords = append(passwords, value)
		}
	}
	slices.SortFunc(passwords, func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, password := range passwords {
		if password = strings.TrimSpace(password); len(password) >= shortestMasked {
			pairs = append(pairs, password, manifest.Mask)
		}
	}
	known := strings.NewReplacer(pairs...)
	return func(line string) string { return manifest.MaskText(known.Replace(line)) }
}

func probeOf(given *manifest.LivenessProbe) *pipeline.Probe {
	if given == nil {
		return nil
	}
	seconds := func(count float64) time.Duration { return time.Duration(count * float64(time.Second)) }
	return &pipeline.Probe{
		Port: int(given.Port), InitialDelay: seconds(*given.InitialDelaySeconds),
		Period:  max(seconds(given.PeriodSeconds), 100*time.Millisecond),
		Timeout: seconds(given.TimeoutSeconds), Failures: int(given.FailureThreshold),
	}
}

func (c command) run(ctx context.Context) error {
	c.Run(ctx)
	return nil
}

func (command) adopt(retention.Policy) {}

// A pipeline is never prepared, as two must not run at once.
func (command) proceed()    {}
func (command) ready() bool { return true }

func (c command) status() Status {
	own := c.Status()
	return Status{State: string(own.State), Reason: own.Reason, Since: own.Since, Process: &own}
}
