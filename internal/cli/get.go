package cli

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"sigs.k8s.io/yaml"

	"reel/internal/api"
	"reel/internal/client"
	"reel/internal/cluster"
	"reel/internal/manifest"
	"reel/internal/respond"
)

type getCommand struct {
	Words         []string `arg:"" optional:"" name:"kind[/name]" help:"cameras, pipelines, secrets or all (cameras and pipelines), and perhaps names. Or nodes."`
	AllNamespaces bool     `short:"A" help:"List every scope."`
	Output        string   `short:"o" help:"table, yaml or json. What the last two print can be applied again." enum:"table,yaml,json" default:"table"`
	listFlags
	scopeFlags
}

func (c *getCommand) Run(in *invocation) error {
	if len(c.Words) == 1 && strings.TrimSuffix(c.Words[0], "s") == "node" {
		return c.nodes(in)
	}
	found, named, err := c.fetch(in)
	switch {
	case err != nil:
		return err
	case (c.JSON || c.Output == "json") && named && len(found) == 1:
		return in.printJSON(found[0])
	case c.JSON || c.Output == "json":
		return in.printJSON(found)
	case c.Output == "yaml":
		for _, resource := range found {
			text, err := yaml.Marshal(resource)
			if err != nil {
				return err
			}
			in.printf("---\n%s", text)
		}
		return nil
	case len(found) == 0 && !c.AllNamespaces:
		fmt.Fprintf(in.stderr, "There are none in scope %s. -n names another, and -A lists all.\n", cmp.Or(c.Namespace, manifest.DefaultScope))
		return nil
	}
	return printRows(in, listFlags{}, found, "SCOPE\tNAME\tSTATE\tSINCE\tNODE\tDETAIL", func(r api.Resource) []any {
		since := "-"
		if !r.Status.Since.IsZero() {
			since = humanize.Time(r.Status.Since)
		}
		return []any{r.Metadata.Namespace, r.Kind.Noun() + "/" + r.Metadata.Name, cmp.Or(r.Status.State, "-"), since, cmp.Or(r.Status.Node, "-"), detailOf(r)}
	})
}

func (c *getCommand) nodes(in *invocation) error {
	var status api.Status
	if err := c.call(in, http.MethodGet, client.Path("status"), nil, &status); err != nil {
		return err
	}
	if status.Nodes == nil {
		return errors.New("listing the nodes needs the role operator in every scope")
	}
	if c.Output == "yaml" && !c.JSON {
		text, err := yaml.Marshal(status.Nodes)
		in.printf("%s", text)
		return err
	}
	format := listFlags{JSON: c.JSON || c.Output == "json"}
	return printRows(in, format, status.Nodes, "NAME\tSTATE\tSTARTED\tCAMERAS\tPIPELINES\tDETAIL", func(node cluster.Member) []any {
		cameras, detail := fmt.Sprint(node.Cameras), node.Problem
		if node.MaxCameras > 0 {
			cameras += fmt.Sprint("/", node.MaxCameras)
		}
		if node.Leader {
			detail = strings.TrimSuffix("leads; "+detail, "; ")
		}
		return []any{node.Name, node.State, humanize.Time(node.Started), cameras, node.Pipelines, detail}
	})
}

func (c *getCommand) fetch(in *invocation) (found []api.Resource, named bool, err error) {
	found = []api.Resource{}
	if len(c.Words) > 1 || strings.Contains(strings.Join(c.Words, ""), "/") {
		ids, err := c.targets(c.Words)
		for i := 0; err == nil && i < len(ids); i++ {
			found = append(found, api.Resource{})
			err = c.call(in, http.MethodGet, resourcePath(ids[i]), nil, &found[i])
		}
		return found, true, err
	}
	kinds := []manifest.Kind{manifest.KindCamera, manifest.KindPipeline}
	if len(c.Words) == 1 && c.Words[0] != "all" {
		kind, err := manifest.ParseKind(c.Words[0])
		if kinds = []manifest.Kind{kind}; err != nil {
			return nil, false, err
		}
	}
	for _, kind := range kinds {
		path := client.Path("scopes", cmp.Or(c.Namespace, manifest.DefaultScope), kind.Noun()+"s")
		if c.AllNamespaces {
			path = client.Path(kind.Noun() + "s")
		}
		var some []api.Resource
		err := c.call(in, http.MethodGet, path, nil, &some)
		// A viewer may list cameras, but not pipelines.
		if err != nil && (kind == kinds[0] || !errors.Is(err, respond.ErrForbidden)) {
			return nil, false, err
		}
		found = append(found, some...)
	}
	return found, false, nil
}

func detailOf(r api.Resource) string {
	switch status := r.Status; {
	case r.Kind == manifest.KindSecret:
		return fmt.Sprintf("keys %s; used by %d", strings.Join(slices.Sorted(maps.Keys(r.StringData)), ", "), len(status.UsedBy))
	case status.Reason != "":
		return status.Reason
	case status.Process != nil:
		return fmt.Sprintf("%d restarts", status.Process.Restarts)
	case len(status.Recordings) > 0:
		main := status.Recordings[0]
		summary := fmt.Sprintf("%s %dx%d, %s", main.Codec, main.Width, main.Height, humanize.SIWithDigits(float64(main.BitsPerSecond), 1, "bit/s"))
		return strings.Join(append([]string{summary}, main.Warnings...), "; ")
	}
	return ""
}
