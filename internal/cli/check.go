package cli

import (
	"fmt"

	"reel/store"
	"reel/video"
	"reel/video/audit"
)

type checkCommand struct {
	Name   scopeOrStream `arg:"" optional:"" name:"scope[/stream]" help:"By default, every recording."`
	Repair bool          `help:"Mend what the frames allow. No whole frame is removed."`
	JSON   bool          `name:"json" help:"Print JSON."`
}

func (c *checkCommand) Run(in *invocation) error {
	return in.withStore(func(st store.Store) error {
		names, err := c.recordings(in, st)
		if err != nil {
			return err
		}
		reports, faulty := []*audit.Report{}, 0
		for _, name := range names {
			report, err := c.examine(in, st, name)
			if err != nil && (c.Name.Stream != "" || in.ctx.Err() != nil) {
				return err
			}
			if err != nil {
				report = &audit.Report{Stream: name.String(), Problems: []string{err.Error()}}
			}
			if reports = append(reports, report); len(report.Problems) > 0 {
				faulty++
			}
			if !c.JSON {
				printReport(in, report)
			}
		}
		if c.JSON {
			err = in.printJSON(reports)
		}
		if faulty > 0 {
			return fmt.Errorf("%d of %d recordings have problems", faulty, len(names))
		}
		return err
	})
}

func (c *checkCommand) recordings(in *invocation, st store.Store) ([]store.Name, error) {
	switch {
	case c.Name.Stream != "":
		return []store.Name{store.Name(c.Name)}, nil
	case c.Name.Scope != "":
		return video.ListAll(in.ctx, st, c.Name.Scope)
	}
	return video.ListAll(in.ctx, st)
}

func (c *checkCommand) examine(in *invocation, st store.Store, name store.Name) (*audit.Report, error) {
	progress := in.startProgress(name.String())
	defer progress.finish()
	if c.Repair {
		return audit.Repair(in.ctx, st, name, progress.update)
	}
	return audit.Check(in.ctx, st, name, progress.update)
}

func printReport(in *invocation, report *audit.Report) {
	verdict := "ok"
	if len(report.Problems) > 0 {
		verdict = "DAMAGED"
	}
	in.printf("%s: %s (%d frames, %d records, %d runs, %s)\n", report.Stream, verdict, report.Frames, report.Records, report.Runs, byteSize(report.Bytes))
	for i, lines := range [][]string{report.Repairs, report.Problems, report.Notes} {
		for _, line := range lines {
			in.printf("  %s: %s\n", [...]string{"repaired", "problem", "note"}[i], line)
		}
	}
}
