package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"reel/internal/api"
	"reel/internal/client"
	"reel/internal/logbook"
	"reel/internal/manifest"
)

// scopeFlags are what the commands for resources share.
type scopeFlags struct {
	Namespace string `short:"n" aliases:"scope" help:"The scope (default)." placeholder:"SCOPE"`
	remoteFlags
}

// targets reads "KIND NAME..." or "KIND/NAME...", as kubectl does.
func (f scopeFlags) targets(words []string) (ids []manifest.ID, err error) {
	var kind manifest.Kind
	for i, word := range words {
		kindText, name, isPair := strings.Cut(word, "/")
		if isPair || i == 0 {
			if kind, err = manifest.ParseKind(kindText); err != nil {
				return nil, fmt.Errorf("%w, as in camera/gate or camera gate, and give a scope with -n", err)
			}
		} else {
			name = word
		}
		if name != "" {
			ids = append(ids, manifest.ID{Kind: kind, Scope: cmp.Or(f.Namespace, manifest.DefaultScope), Name: name})
		}
	}
	if len(ids) == 0 {
		return nil, errors.New("say which, as in camera/gate or camera gate")
	}
	return ids, nil
}

func resourcePath(id manifest.ID, more ...string) string {
	return client.Path(append([]string{"scopes", id.Scope, id.Kind.Noun() + "s", id.Name}, more...)...)
}

// each goes on after a failure, and reports them all.
func (f scopeFlags) each(in *invocation, ids []manifest.ID, outcome, method string, body any, action ...string) error {
	remote, err := f.client()
	if err != nil {
		return err
	}
	var failures []error
	for _, id := range ids {
		if err := remote.Call(in.ctx, method, resourcePath(id, action...), body, nil); err != nil {
			failures = append(failures, err)
		} else {
			in.printf("%s %s\n", id, outcome)
		}
	}
	return manifest.Join(failures)
}

type applyCommand struct {
	Filename []string `short:"f" required:"" help:"A file, a folder, or - for standard input." sep:"none" placeholder:"FILE"`
	DryRun   bool     `help:"Check, and change nothing."`
	scopeFlags
}

func (c *applyCommand) Run(in *invocation) error {
	files, err := manifest.Read(c.Filename, os.Stdin)
	if err != nil {
		return err
	}
	if found, err := manifest.Parse(files, c.Namespace); err != nil {
		return err
	} else if len(found) == 0 {
		return fmt.Errorf("there is no manifest in %s", strings.Join(c.Filename, ", "))
	}
	remote, err := c.client()
	if err != nil {
		return err
	}
	results, err := remote.Apply(in.ctx, files, c.Namespace, c.DryRun)
	for _, result := range results {
		if c.DryRun {
			result.Outcome += " (dry run)"
		}
		in.printf("%s %s\n", result.ID, result.Outcome)
		for _, warning := range result.Warnings {
			fmt.Fprintf(in.stderr, "warning: %s\n", warning)
		}
	}
	return err
}

type startCommand struct {
	Words []string `arg:"" name:"kind/name" help:"Cameras or pipelines, and NAME=VALUE for each argument of a pipeline."`
	scopeFlags
}

func (c *startCommand) Run(in *invocation) error {
	body := api.Start{Arguments: map[string]string{}}
	ids, err := c.runnable(slices.DeleteFunc(c.Words, func(word string) bool {
		name, value, isArgument := strings.Cut(word, "=")
		if isArgument {
			body.Arguments[name] = value
		}
		return isArgument
	}))
	if err != nil {
		return err
	}
	return c.each(in, ids, "started", http.MethodPost, body, "start")
}

func (f scopeFlags) runnable(words []string) ([]manifest.ID, error) {
	ids, err := f.targets(words)
	if slices.ContainsFunc(ids, func(id manifest.ID) bool { return id.Kind == manifest.KindSecret }) {
		return nil, errors.New("a secret does not run: name a camera or a pipeline")
	}
	return ids, err
}

type stopCommand struct {
	Words []string `arg:"" name:"kind/name" help:"Cameras or pipelines."`
	scopeFlags
}

func (c *stopCommand) Run(in *invocation) error {
	ids, err := c.runnable(c.Words)
	if err != nil {
		return err
	}
	return c.each(in, ids, "stopped", http.MethodPost, nil, "stop")
}

type deleteCommand struct {
	Words    []string `arg:"" optional:"" name:"kind/name" help:"Cameras, pipelines or secrets."`
	Filename []string `short:"f" help:"Delete what these manifests describe." sep:"none" placeholder:"FILE"`
	scopeFlags
}

func (c *deleteCommand) Run(in *invocation) error {
	files, err := manifest.Read(c.Filename, os.Stdin)
	if err != nil {
		return err
	}
	described, err := manifest.Parse(files, c.Namespace)
	if err != nil {
		return err
	}
	var ids, secrets []manifest.ID
	if len(c.Words) > 0 || len(described) == 0 {
		if ids, err = c.targets(c.Words); err != nil {
			return err
		}
	}
	for _, resource := range described {
		if resource.Kind == manifest.KindSecret { // they go last, as they may be in use until then
			secrets = append(secrets, resource.ID())
		} else {
			ids = append(ids, resource.ID())
		}
	}
	return c.each(in, append(ids, secrets...), "deleted", http.MethodDelete, nil)
}

type logsCommand struct {
	Words  []string `arg:"" name:"kind/name" help:"A camera or a pipeline."`
	Follow bool     `short:"f" help:"Go on printing new lines."`
	Tail   int      `help:"Start with only this many of the last lines." placeholder:"N" default:"-1"`
	scopeFlags
}

func (c *logsCommand) Run(in *invocation) error {
	ids, err := c.runnable(c.Words)
	if err != nil {
		return err
	}
	if len(ids) > 1 {
		return errors.New("name one camera or pipeline")
	}
	for after, tail := int64(0), c.Tail; in.ctx.Err() == nil; tail = -1 {
		var lines []logbook.Line
		if err := c.call(in, http.MethodGet, fmt.Sprintf("%s?after=%d", resourcePath(ids[0], "logs"), after), nil, &lines); err != nil {
			return err
		}
		for i, line := range lines {
			if after = line.Number; tail < 0 || len(lines)-i <= tail {
				in.printf("%s %s\n", line.Time.Format("2006-01-02T15:04:05.000Z"), line.Text)
			}
		}
		if !c.Follow {
			break
		}
		select {
		case <-in.ctx.Done():
		case <-time.After(500 * time.Millisecond):
		}
	}
	return nil
}
