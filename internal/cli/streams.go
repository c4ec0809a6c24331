package cli

import (
	"errors"
	"fmt"
	"text/tabwriter"
	"time"

	"reel/index"
	"reel/internal/catalog"
	"reel/retention"
	"reel/store"
	"reel/video"
)

type createCommand struct {
	Name scopeOrStream `arg:"" name:"scope[/stream]"`
}

func (c *createCommand) Run(in *invocation) error {
	name := store.Name(c.Name)
	if name.Stream != "" {
		if err := video.ValidateName(name); err != nil {
			return err
		}
	}
	return in.withStore(func(st store.Store) error {
		if err := st.CreateScope(in.ctx, name.Scope); err != nil || name.Stream == "" {
			return err
		}
		return video.Create(in.ctx, st, name)
	})
}

type rmCommand struct {
	Names []scopeOrStream `arg:"" name:"scope[/stream]"`
}

func (c *rmCommand) Run(in *invocation) error {
	return in.withStore(func(st store.Store) (err error) {
		for _, name := range c.Names {
			if name.Stream == "" {
				err = errors.Join(err, st.DeleteScope(in.ctx, name.Scope))
			} else {
				err = errors.Join(err, retention.Delete(in.ctx, st, store.Name(name)))
			}
		}
		return err
	})
}

type lsCommand struct {
	Name scopeOrStream `arg:"" optional:"" name:"scope[/stream]"`
	JSON bool          `name:"json" help:"Print JSON."`
}

// scopes is the one that was named, or else all.
func (n scopeOrStream) scopes(in *invocation, st store.Store) ([]string, error) {
	if n.Scope != "" {
		return []string{n.Scope}, nil
	}
	return st.Scopes(in.ctx)
}

func (c *lsCommand) Run(in *invocation) error {
	summaries := []catalog.Summary{}
	var emptyScopes []string
	err := in.withStore(func(st store.Store) error {
		if c.Name.Stream != "" {
			reader, err := video.OpenReader(in.ctx, st, store.Name(c.Name))
			if err != nil {
				return err
			}
			defer reader.Close()
			summary, err := catalog.Summarize(in.ctx, reader)
			summaries = append(summaries, summary)
			return err
		}
		scopes, err := c.Name.scopes(in, st)
		for i := 0; err == nil && i < len(scopes); i++ {
			var found []catalog.Summary
			if found, err = catalog.List(in.ctx, st, scopes[i]); len(found) == 0 {
				emptyScopes = append(emptyScopes, scopes[i])
			}
			summaries = append(summaries, found...)
		}
		return err
	})
	if err != nil {
		return err
	}
	if c.JSON {
		return in.printJSON(summaries)
	}
	table := tabwriter.NewWriter(in.stdout, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "NAME\tBEGIN\tEND\tSIZE\tSTATE")
	for _, s := range summaries {
		fmt.Fprintf(table, "%s/%s\t%s\t%s\t%s\t%s\n", s.Scope, s.Stream, shortTime(s.Begin), shortTime(s.End), byteSize(s.Bytes), stateOf(s))
	}
	for _, scope := range emptyScopes {
		fmt.Fprintf(table, "%s\t-\t-\t-\tscope with no recordings\n", scope)
	}
	return table.Flush()
}

func shortTime(t index.Time) string {
	if t == 0 {
		return "-"
	}
	return t.UTC().Format(time.RFC3339)
}

func stateOf(s catalog.Summary) string {
	switch {
	case s.Error != "":
		return "error: " + s.Error
	case s.Sealed:
		return "sealed"
	case s.Recording:
		return "open for writing"
	}
	return "closed"
}

type truncateCommand struct {
	Name     streamName `arg:"" name:"scope/stream"`
	Before   moment     `help:"Delete what is not needed to play from this time on." placeholder:"TIME" xor:"age"`
	AgeDays  float64    `help:"Delete what is older than this." aliases:"days" placeholder:"DAYS" xor:"age"`
	MaxBytes byteSize   `help:"Keep at most this much." aliases:"bytes" placeholder:"SIZE"`
}

func (c *truncateCommand) Run(in *invocation) error {
	if c.Before == 0 && c.AgeDays == 0 && c.MaxBytes == 0 {
		return errors.New("say what to delete, with --before, --age-days or --max-bytes")
	}
	var policy retention.Policy
	if c.AgeDays != 0 {
		var err error
		if policy, err = retention.NewPolicy(retention.TypeDays, c.AgeDays, 0); err != nil {
			return err
		}
	}
	policy.MaxBytes = int64(c.MaxBytes)
	return in.withStore(func(st store.Store) (err error) {
		var byTime retention.Result
		if c.Before != 0 {
			if byTime, err = retention.CutBefore(in.ctx, st, store.Name(c.Name), index.Time(c.Before)); err != nil {
				return err
			}
		}
		result := byTime
		if !policy.None() {
			if result, err = retention.Apply(in.ctx, st, store.Name(c.Name), policy, index.Now()); err != nil {
				return err
			}
			result.Freed += byTime.Freed
		}
		in.printf("deleted %s; %s remain, from %s\n", byteSize(result.Freed), byteSize(result.Tail-result.Head), shortTime(result.Oldest))
		return nil
	})
}
