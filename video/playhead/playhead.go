// Package playhead is how pravegasrc and the detector read a recording: where reading
// starts and ends, and how it goes on when retention overtakes it.
package playhead

import (
	"context"
	"errors"
	"fmt"
	"io"

	"reel/index"
	"reel/store"
	"reel/video"
)

// StartMode and EndMode have the values of the element's properties.
type (
	StartMode int
	EndMode   int
)

// The start modes.
const (
	StartNoSeek StartMode = iota
	StartEarliest
	StartLatest
	StartTimestamp
	StartTimestampExact
)

// The end modes.
const (
	EndUnbounded EndMode = iota
	EndLatest
	EndLatestIndexed
	EndTimestamp
)

// Start says where reading begins.
type Start struct {
	Mode StartMode
	Time index.Time
	// Frame, if set, is the offset of a frame to be read again. Reading begins at
	// the key frame that it depends on, unless Time calls for an earlier one.
	Frame *int64
}

// Playhead reads one recording, from one goroutine.
type Playhead struct {
	reader *video.Reader
	frames *video.Cursor
	end    int64
	warn   func(error)

	start Start
	// placed says that frames is at start; overtaken, that it has lost its place since.
	placed, overtaken bool
	origin            index.Time
}

// New fixes the end. It does not own the reader. Warn hears of video that is passed over.
func New(ctx context.Context, reader *video.Reader, mode EndMode, end index.Time, warn func(error)) (*Playhead, error) {
	for {
		offset, err := endOffset(ctx, reader, mode, end)
		if !store.IsTruncated(err) {
			return &Playhead{reader: reader, frames: reader.Frames(0, offset), end: offset, warn: warn}, err
		}
	}
}

func endOffset(ctx context.Context, reader *video.Reader, mode EndMode, end index.Time) (int64, error) {
	switch mode {
	case EndUnbounded:
		return video.Follow, nil
	case EndLatest:
		info, err := reader.Info(ctx)
		return info.Tail, err
	}
	view, err := reader.View(ctx)
	if err != nil {
		return 0, err
	}
	if mode == EndTimestamp && end > view.Last.Time {
		err = view.IncludeTail(ctx)
	}
	if err != nil || mode == EndLatestIndexed || view.Empty() {
		return view.Last.Offset, err
	}
	record, err := view.AtOrAfter(ctx, end)
	return record.Offset, err
}

// MoveTo never waits: the next call of Next finds the place.
func (p *Playhead) MoveTo(start Start) { p.start, p.placed, p.overtaken = start, false, false }

// Origin is the time from which the frames since MoveTo are to be shown. Next must have succeeded.
func (p *Playhead) Origin() index.Time { return p.origin }

// Next waits for a frame, which is valid until the next call, or returns io.EOF.
// After its context has ended it may be called again.
func (p *Playhead) Next(ctx context.Context) (video.Frame, error) {
	for {
		frame, err := p.read(ctx)
		switch {
		case store.IsTruncated(err):
			p.overtaken = p.placed
		case errors.Is(err, video.ErrTornFrame):
			p.warn(err)
			return frame, io.EOF
		default:
			return frame, err
		}
	}
}

func (p *Playhead) read(ctx context.Context) (video.Frame, error) {
	var err error
	if !p.placed {
		err = p.place(ctx)
	} else if p.overtaken {
		err = p.skipAhead(ctx)
	}
	if err != nil {
		return video.Frame{}, err
	}
	frame, err := p.frames.Next(ctx)
	if err == nil && p.overtaken {
		frame.Flags, p.overtaken = frame.Flags|index.Discontinuity, false
	}
	return frame, err
}

func (p *Playhead) place(ctx context.Context) error {
	record, err := p.locate(ctx, p.start)
	if err != nil {
		return err
	}
	p.frames.SkipTo(record.Offset)
	if p.placed, p.origin = true, record.Time; p.start.Mode == StartTimestampExact && p.start.Frame == nil {
		// A time before the record lies in a gap, which a sink would wait through.
		p.origin = max(record.Time, min(p.start.Time, index.MaxTime-1))
	}
	return nil
}

func (p *Playhead) skipAhead(ctx context.Context) error {
	oldest := Start{Mode: StartEarliest}
	if p.origin == 0 {
		oldest.Mode = StartNoSeek
	}
	record, err := p.locate(ctx, oldest)
	if lost := record.Offset - p.frames.Offset(); err == nil && lost > 0 {
		p.warn(store.StreamError(p.reader.Name(), fmt.Errorf("retention removed %d bytes before they were read; skipping ahead", lost)))
		p.frames.SkipTo(record.Offset)
	}
	return err
}

// Close gives the playhead's buffer back.
func (p *Playhead) Close() { p.frames.Close() }

// ProgramTables is that of the recording's reader, for all that is stored.
func (p *Playhead) ProgramTables(ctx context.Context, key video.Frame) []byte {
	return p.reader.ProgramTables(ctx, key, video.Follow)
}
