package clips

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/dustin/go-humanize"

	"reel/index"
	"reel/internal/respond"
	"reel/store"
	"reel/video"
	"reel/video/export"
)

// ErrExists refuses a name that is taken.
var ErrExists = respond.Because(store.ErrConflict, "a clip of that name exists")

// ErrNoRoom refuses a clip that the disk cannot hold.
var ErrNoRoom = respond.Because(store.ErrTooLarge, "there is no room for the clip")

func (l *Library) make(ctx context.Context, name store.Name, source *video.Reader, frames export.Range) error {
	st := l.Readers.Store()
	if _, err := st.Tags(ctx, name); err == nil {
		return store.StreamError(name, ErrExists)
	} else if !errors.Is(err, store.ErrNotFound) {
		return err
	}
	if volume, isVolume := st.(store.Volume); isVolume {
		if free, _, err := volume.Space(); err == nil && free < frames.End-frames.Begin {
			return fmt.Errorf("%w: it needs %s", ErrNoRoom, humanize.Bytes(uint64(frames.End-frames.Begin)))
		}
	}
	if err := st.CreateStream(ctx, name, store.StreamConfig{Tags: []string{draftTag}}); err != nil {
		return err
	}
	err := l.write(ctx, name, source, frames)
	if err == nil {
		// Pravega does not answer a change to a sealed stream's tags, so sealing comes last.
		if err = st.SetTags(ctx, name, []string{video.Tag, sourceTag + source.Name().Stream}); err == nil {
			err = video.Seal(ctx, st, name)
		}
	}
	// Either of these means that another process made the same name at the same moment.
	if err != nil && !errors.Is(err, store.ErrOwned) && !errors.Is(err, store.ErrSealed) {
		_ = video.Delete(context.WithoutCancel(ctx), st, name) // or else dropAbandoned does
	}
	return err
}

func (l *Library) write(ctx context.Context, name store.Name, source *video.Reader, frames export.Range) error {
	st := l.Readers.Store()
	for _, companion := range []store.Name{video.IndexName(name), video.RunsName(name)} {
		if err := st.CreateStream(ctx, companion, store.StreamConfig{}); err != nil {
			return err
		}
	}
	writer, err := video.OpenWriter(ctx, st, name, video.WriterOptions{Indexing: &video.CameraIndexing, Prepared: true})
	if err != nil {
		return err
	}
	return errors.Join(l.copy(ctx, &copier{to: writer}, source, frames), writer.Close(ctx))
}

func (l *Library) copy(ctx context.Context, c *copier, source *video.Reader, within export.Range) error {
	frames := source.Frames(within.Begin, within.End)
	defer frames.Close()
	for ctx.Err() == nil {
		frame, err := frames.Next(ctx)
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, store.ErrCorrupt):
			var next int64
			next, err = export.AfterDamage(ctx, source, frames.Offset(), within.End)
			frames.SkipTo(next)
			c.broken = true
		case err == nil:
			err = errors.Join(c.add(ctx, frame), l.room())
		}
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (l *Library) room() error {
	if l.Room != nil {
		if err := l.Room(); err != nil {
			return fmt.Errorf("%w: %w", ErrNoRoom, err)
		}
	}
	return nil
}

type copier struct {
	to     *video.Writer
	broken bool
	// Durations are not stored, so each frame gets the step that led to it.
	previous index.Time
	step     time.Duration
}

func (c *copier) add(ctx context.Context, frame video.Frame) error {
	if c.broken || frame.Flags.Has(index.Discontinuity) {
		if err := c.to.EndRunBefore(ctx, frame.Time); err != nil {
			return err
		}
		c.broken, c.previous = false, 0
	}
	if frame.Time != 0 {
		if c.previous != 0 && frame.Time != c.previous {
			c.step = frame.Time.Sub(c.previous).Abs()
		}
		c.previous = frame.Time
	}
	return c.to.Write(ctx, video.Buffer{Time: frame.Time, Duration: c.step, Key: frame.Key(), Payload: frame.Payload})
}
