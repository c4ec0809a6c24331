//go:build gstreamer

package detect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"runtime"
	"time"

	"github.com/fxamacker/cbor/v2"

	"reel/deepstream/decode"
	"reel/deepstream/event"
	"reel/index"
	"reel/store"
	"reel/video"
	"reel/video/journal"
)

const (
	// Commits are this far apart at least, and while there are no events at most.
	commitPause, quietCommitPause = 500 * time.Millisecond, 30 * time.Second
	// mostPending keeps a commit within a table's entry.
	mostPending = 200
	closeTime   = 5 * time.Second
	mostThreads = 4
)

// camera analyses one recording, on one goroutine.
type camera struct {
	Camera
	detector *Detector
	tags     []string
	logger   *slog.Logger
	decoder  decode.Decoder
	work     Work

	// The rest belongs to one run.
	journal  *journal.Journal
	progress progress
	// pending are the events that progress has and the journal has not.
	pending   [][]byte
	committed time.Time
	// liveFrom is the time from which video is live, and so must be kept up with.
	liveFrom index.Time
}

func newCamera(d *Detector, given Camera) *camera {
	c := &camera{Camera: given, detector: d, logger: d.config.Logger.With("camera", given.Recording.String())}
	own := journal.StreamOf(c.Recording)
	if c.Events = cmp.Or(c.Events, own); c.Events == own {
		c.tags = []string{journal.Tag}
	}
	// The model needs a core too.
	c.decoder.Threads = min(runtime.GOMAXPROCS(0)/(len(d.config.Cameras)+1), mostThreads)
	return c
}

// run calls working once it has all that it needs.
func (c *camera) run(ctx context.Context, working func()) (err error) {
	st := c.detector.config.Store
	reader, err := video.OpenReader(ctx, st, c.Recording)
	if err != nil {
		return err
	}
	defer reader.Close()
	view, err := reader.View(ctx)
	if err != nil {
		return err
	}
	if c.journal, err = journal.Open(ctx, st, c.Events, c.tags); errors.Is(err, store.ErrOwned) {
		return fmt.Errorf("another detector has this camera: %w", err)
	} else if err != nil {
		return err
	}
	defer func() {
		closing, cancel := context.WithTimeout(context.WithoutCancel(ctx), closeTime)
		defer cancel()
		err = cmp.Or(err, c.journal.Close(closing))
	}()
	parts, err := c.plan(ctx, view)
	if err != nil {
		return err
	}
	working()
	for _, part := range parts {
		if err := c.analyse(ctx, reader, part); err != nil {
			return err
		}
	}
	return nil
}

// plan loads the checkpoint, and lists what there is to do.
func (c *camera) plan(ctx context.Context, view *video.View) ([]span, error) {
	config := &c.detector.config
	c.progress, c.pending = progress{Recording: c.Recording.String()}, nil
	if state := c.journal.State(); state != nil {
		if err := cbor.Unmarshal(state, &c.progress); err != nil {
			return nil, store.StreamError(c.Events, fmt.Errorf("%w in its checkpoint: %w", store.ErrCorrupt, err))
		}
	}
	if c.progress.Recording != c.Recording.String() {
		return nil, fmt.Errorf("%s holds the events of %s: each camera needs a stream of its own", c.Events, c.progress.Recording)
	}
	written, err := config.Store.Owned(ctx, c.Recording)
	if err != nil {
		return nil, err
	}
	following, begin := config.End == 0, index.Time(config.Start)
	if config.Start == Latest || config.Start == Fitting && following && written {
		begin = view.Last.Time
	}
	if c.liveFrom = index.MaxTime; following {
		begin = cmp.Or(config.Begin, c.progress.Resume, begin, index.Time(Earliest))
		if c.progress.Resume, c.liveFrom = begin, index.Now(); written {
			c.liveFrom = 0
		}
	} else {
		begin = cmp.Or(config.Begin, begin, index.Time(Earliest))
	}
	parts := c.progress.undone(begin, cmp.Or(config.End, index.MaxTime))
	if len(parts) == 0 {
		c.logger.Info("that time has been analysed already; to do so again, delete the events", "events", c.Events.String())
	}
	// A kill from here on must not make the next run start later.
	return parts, c.commit(ctx)
}

// analyse works through a time that has not been analysed.
func (c *camera) analyse(ctx context.Context, reader *video.Reader, part span) error {
	view, err := reader.View(ctx)
	if err != nil {
		return err
	}
	source, err := openSource(ctx, reader, part, func(err error) { c.logger.Warn(err.Error()) })
	if err != nil {
		return err
	}
	defer source.playhead.Close()
	defer c.decoder.Close()
	from := "the start"
	if part.Begin > index.Time(Earliest) {
		from = part.Begin.String()
	}
	c.logger.Info("detecting", "from", from, "events", c.Events.String())
	w := &watcher{camera: c, span: c.progress.extend(part.Begin), end: part.End}
	if err = c.feed(ctx, source, w); errors.Is(err, io.EOF) {
		err = w.finish(ctx)
	}
	// Where later video exists, none can be added.
	if err == nil && max(view.Last.Time, source.reached) >= part.End {
		w.span.End = part.End
	}
	// Progress and pending events agree between any two pictures, so they are worth keeping after a failure too.
	closing, cancel := context.WithTimeout(context.WithoutCancel(ctx), closeTime)
	defer cancel()
	return cmp.Or(err, c.commit(closing))
}

// feed returns io.EOF once the watcher has had all that it needs.
func (c *camera) feed(ctx context.Context, source *source, w *watcher) error {
	for ctx.Err() == nil {
		waiting, cancel := ctx, func() {}
		if len(c.pending) > 0 {
			// Events must not wait for a camera that has fallen silent.
			waiting, cancel = context.WithTimeout(ctx, commitPause)
		}
		samples, err := source.next(waiting)
		impatient := waiting.Err() != nil
		if cancel(); err != nil && !impatient {
			return err
		}
		for _, sample := range samples {
			if err := w.take(ctx, sample); err != nil {
				return err
			}
		}
		if err := c.commitIfDue(ctx); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// report queues events for the next commit.
func (c *camera) report(events []event.Detection) error {
	for _, d := range events {
		d.Sensor, d.Model = c.Recording.String(), c.detector.config.ModelName
		message, err := event.Encode(d)
		if err != nil {
			return err
		}
		c.pending = append(c.pending, message)
	}
	return nil
}

func (c *camera) commitIfDue(ctx context.Context) error {
	since := time.Since(c.committed)
	if ctx.Err() == nil && (len(c.pending) >= mostPending || len(c.pending) > 0 && since >= commitPause || since >= quietCommitPause) {
		return c.commit(ctx)
	}
	return nil
}

func (c *camera) commit(ctx context.Context) error {
	state, err := cbor.Marshal(c.progress)
	if err != nil {
		return err
	}
	if err := c.journal.Commit(ctx, state, c.pending); err != nil {
		return err
	}
	c.work.Events += int64(len(c.pending))
	c.pending, c.committed = nil, time.Now()
	return nil
}
