package cli

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"reel/index"
	"reel/store"
	"reel/video"
	"reel/video/export"
)

type exportCommand struct {
	Name   streamName `arg:"" name:"scope/stream"`
	Begin  moment     `help:"RFC 3339, or a time ago such as -10m. The file starts at the key frame that shows it." placeholder:"TIME"`
	End    moment     `help:"The first time that is left out." placeholder:"TIME"`
	Output string     `short:"o" required:"" help:"The MP4 file, or - for standard output. A change of codec continues in NAME-2.mp4." placeholder:"FILE"`
	Force  bool       `help:"Replace a file that exists."`
}

func (c *exportCommand) Run(in *invocation) error {
	return in.withView(store.Name(c.Name), func(view *video.View) error {
		rest, err := export.FindRange(in.ctx, view, index.Time(c.Begin), index.Time(c.End))
		for part := 1; err == nil && rest.Begin < rest.End; part++ {
			rest, err = c.exportPart(in, view, rest, c.partPath(part))
		}
		return err
	})
}

func (c *exportCommand) partPath(part int) string {
	if part == 1 || c.Output == "-" {
		return c.Output
	}
	extension := filepath.Ext(c.Output)
	return fmt.Sprintf("%s-%d%s", strings.TrimSuffix(c.Output, extension), part, extension)
}

func (c *exportCommand) exportPart(in *invocation, view *video.View, within export.Range, path string) (rest export.Range, err error) {
	existing, statErr := os.Stat(path)
	if statErr == nil && existing.Mode().IsRegular() && existing.Size() > 0 && !c.Force {
		return rest, fmt.Errorf("%s exists; give another name, or --force to replace it", path)
	}
	progress := in.startProgress("reading")
	file, err := export.Plan(in.ctx, view, within, func(offset int64) { progress.update(offset-within.Begin, within.End-within.Begin) })
	if progress.finish(); err != nil {
		return rest, err
	}
	defer file.Close()
	content := file.Open(in.ctx)
	defer content.Close()
	write := func(to io.Writer) error { return copyWithProgress(in, to, content, file.Size()) }
	switch {
	case path == "-" && file.Rest.Begin < file.Rest.End:
		err = fmt.Errorf("the codec changes after %s, so the range needs several files: give -o a name", file.Covers.End)
	case path == "-":
		err = write(in.stdout)
	case statErr == nil && !existing.Mode().IsRegular():
		err = fmt.Errorf("%s is not an ordinary file; use -o - for a pipe", path)
	default:
		err = writeAtomically(path, write)
	}
	if err != nil {
		return rest, err
	}
	return file.Rest, describeExport(in, view, file, path)
}

// writeAtomically leaves no half file behind.
func writeAtomically(path string, write func(io.Writer) error) error {
	pending, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(0o666))
	if err != nil {
		return err
	}
	defer pending.Cleanup() //nolint:errcheck // nothing is left to remove after success
	if err := write(pending); err != nil {
		return err
	}
	return pending.CloseAtomicallyReplace()
}

func copyWithProgress(in *invocation, to io.Writer, content io.Reader, size int64) error {
	progress := in.startProgress("writing")
	defer progress.finish()
	buffer := make([]byte, 512<<10)
	for done := int64(0); done < size; {
		n, err := content.Read(buffer)
		if err == nil {
			_, err = to.Write(buffer[:n])
		}
		if err != nil {
			return err
		}
		done += int64(n)
		progress.update(done, size)
	}
	return nil
}

func describeExport(in *invocation, view *video.View, file *export.File, path string) error {
	fmt.Fprintf(in.stderr, "%s: %d frames, %s, %s to %s\n", path, file.Pictures, byteSize(file.Size()), file.Covers.Begin, file.Covers.End)
	gaps, err := view.Gaps(in.ctx, file.Covers)
	for _, gap := range gaps {
		if length := gap.End.Sub(gap.Begin).Round(time.Millisecond); length > 0 {
			fmt.Fprintf(in.stderr, "  gap of %s from %s, closed up\n", length, gap.Begin)
		}
	}
	for _, damaged := range file.Damaged {
		fmt.Fprintf(in.stderr, "  left out damaged data at offsets %d to %d\n", damaged.Begin, damaged.End)
	}
	return err
}
