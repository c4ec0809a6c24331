package cli

import (
	"errors"
	"fmt"

	"reel/index"
	"reel/internal/diskguard"
	"reel/internal/importer"
	"reel/store"
)

type importCommand struct {
	Arguments []string    `arg:"" name:"FILE... scope/stream" help:"MP4 files, or folders of them, and then the recording."`
	Start     importStart `help:"When the first file starts: RFC 3339, or a time ago such as -10m. The others follow it. By default each goes at its own creation time." placeholder:"TIME"`
	Limit     byteSize    `help:"Write at most this much a second, such as 10MB." aliases:"bandwidth" placeholder:"SIZE"`

	name store.Name `kong:"-"`
}

// importStart remembers a relative time's words, by which a second run knows the first.
type importStart struct {
	moment
	relative string
}

func (s *importStart) UnmarshalText(text []byte) error {
	if _, err := index.ParseTime(string(text)); err != nil {
		s.relative = string(text)
	}
	return s.moment.UnmarshalText(text)
}

func (c *importCommand) Validate() (err error) {
	if len(c.Arguments) < 2 {
		return errors.New("give at least one file, and then scope/stream")
	}
	c.name, err = store.ParseName(c.Arguments[len(c.Arguments)-1])
	return err
}

func (c *importCommand) Run(in *invocation) error {
	return in.withStore(func(st store.Store) error {
		guard, progress := diskguard.Start(st, diskguard.Options{Logger: in.logger}), in.startProgress("importing")
		defer guard.Close()
		defer progress.finish()
		return importer.Import(in.ctx, st, c.name, c.Arguments[:len(c.Arguments)-1], importer.Options{
			Start: index.Time(c.Start.moment), StartText: c.Start.relative, BytesPerSecond: int64(c.Limit), Room: guard.Room, Progress: progress.update,
			Done: func(result importer.Result) {
				progress.finish()
				describeImport(in, result)
			},
		})
	})
}

func describeImport(in *invocation, result importer.Result) {
	what := fmt.Sprintf("%d frames", result.Frames)
	if result.Frames == 0 {
		what = "already imported"
	} else if result.Present > 0 {
		what += fmt.Sprintf(" after the %d already imported", result.Present)
	}
	in.printf("%s: %s, %s to %s\n", result.Path, what, result.Covers.Begin, result.Covers.End)
	for _, note := range result.Notes {
		fmt.Fprintf(in.stderr, "%s: %s\n", result.Path, note)
	}
}
