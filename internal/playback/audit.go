package playback

import (
	"errors"
	"io"
	"sync"

	"reel/index"
	"reel/video"
	"reel/video/export"
)

// audit tells the service of one export. It starts with the first usable video, so that a
// refusal leaves no entry, and works beside the export, as it waits for a disk that the cameras keep busy.
type audit struct {
	request request
	// covers has the times of the records around the range.
	covers  video.Interval
	started bool
	telling sync.WaitGroup
}

func (r request) newAudit(view *video.View, within export.Range) (*audit, error) {
	ctx := r.Request.Context()
	first, firstErr := view.LastBefore(ctx, func(e index.Entry) bool { return e.Offset > within.Begin })
	last, lastErr := view.FirstWhere(ctx, func(e index.Entry) bool { return e.Offset >= within.End })
	return &audit{request: r, covers: video.Interval{Begin: first.Time, End: last.Time}}, errors.Join(firstErr, lastErr)
}

func (a *audit) start() {
	if r := a.request; !a.started && r.service.OnExport != nil {
		a.started = true
		a.telling.Go(func() { r.service.OnExport(r.Context, r.name, a.covers) })
	}
}

func (a *audit) wait() { a.telling.Wait() }

type auditedWriter struct {
	to    io.Writer
	audit *audit
}

func (w auditedWriter) Write(p []byte) (int, error) {
	w.audit.start()
	return w.to.Write(p)
}
