package cli

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/mattn/go-isatty"
)

// progress shows how far long work has come. Short work shows nothing.
type progress struct {
	out      io.Writer
	label    string
	terminal bool
	due      time.Time
	shown    bool
}

func (in *invocation) startProgress(label string) *progress {
	file, isFile := in.stderr.(*os.File)
	return &progress{out: in.stderr, label: label, terminal: isFile && isatty.IsTerminal(file.Fd()), due: time.Now().Add(time.Second)}
}

// update takes bytes.
func (p *progress) update(done, total int64) {
	now := time.Now()
	if now.Before(p.due) {
		return
	}
	line := fmt.Sprintf("%s: %d%% (%s of %s)", p.label, 100*done/max(total, 1), byteSize(done), byteSize(total))
	if p.terminal {
		fmt.Fprint(p.out, "\r\x1b[K", line)
		p.due, p.shown = now.Add(200*time.Millisecond), true
	} else {
		fmt.Fprintln(p.out, line)
		p.due = now.Add(10 * time.Second)
	}
}

func (p *progress) finish() {
	if p.shown {
		fmt.Fprint(p.out, "\r\x1b[K")
	}
}
