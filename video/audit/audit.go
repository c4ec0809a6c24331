// Package audit holds a recording to the invariants of its format, and mends
// what the frames allow.
package audit

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"

	"reel/index"
	"reel/store"
	"reel/video"
)

const maxListed = 100

// Report is what a check found.
type Report struct {
	Stream  string `json:"stream"`
	Frames  int64  `json:"frames"`
	Records int64  `json:"records"`
	Runs    int64  `json:"runs"`
	Bytes   int64  `json:"bytes"`
	// Problems lists the first hundred broken invariants.
	Problems []string `json:"problems,omitempty"`
	// Notes are unusual but harmless.
	Notes []string `json:"notes,omitempty"`
	// Repairs says what Repair did.
	Repairs []string `json:"repairs,omitempty"`

	// indexWrong is set if a rebuilt index would be a better one.
	indexWrong bool
}

func (r *Report) problem(format string, arguments ...any) {
	if len(r.Problems) < maxListed {
		r.Problems = append(r.Problems, fmt.Sprintf(format, arguments...))
	}
}

func (r *Report) indexProblem(format string, arguments ...any) {
	r.indexWrong = true
	r.problem(format, arguments...)
}

// Check reads every frame and record. It changes nothing, and may run while the
// recording is written. Progress, unless nil, is told the bytes read and their total.
func Check(ctx context.Context, st store.Store, name store.Name, progress func(done, total int64)) (*Report, error) {
	reader, err := video.OpenReader(ctx, st, name)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	report := &Report{Stream: name.String()}
	indexInfo, err := extent(ctx, st, video.IndexName(name))
	if errors.Is(err, store.ErrNotFound) || errors.Is(err, store.ErrCorrupt) {
		report.indexProblem("the index cannot be opened: %v", err)
		return report, nil
	}
	if err != nil {
		return nil, err
	}
	view, err := reader.View(ctx)
	if err != nil {
		return nil, err
	}
	if excess := indexInfo.Tail - view.End()*index.RecordSize; excess > 0 {
		report.problem("the last %d bytes of the index are torn, or point past the data", excess)
	}
	report.Bytes = view.Data.Tail - view.Data.Head
	w := &walk{Report: report, view: view, progress: progress}
	if err := w.run(ctx); err != nil {
		return nil, err
	}
	return report, nil
}

func extent(ctx context.Context, st store.Store, name store.Name) (store.Info, error) {
	reader, err := st.OpenReader(ctx, name)
	if err != nil {
		return store.Info{}, err
	}
	defer reader.Close()
	return reader.Info(ctx)
}

// walk goes through frames and records side by side.
type walk struct {
	*Report
	view     *video.View
	progress func(done, total int64)

	nextRecord func() (index.Entry, error, bool)
	// record is the first that has not been passed, if there is one; passed is the one before.
	record, passed index.Entry
	hasRecord      bool
	unindexed      int64
	early          int64
}

func (w *walk) run(ctx context.Context) error {
	v := w.view
	var stop func()
	w.nextRecord, stop = iter.Pull2(v.From(ctx, 0))
	defer stop()
	if err := w.advance(); err != nil {
		return err
	}
	frames := v.Reader().Frames(v.Data.Head, v.Data.Tail)
	defer frames.Close()
	for {
		frame, err := frames.Next(ctx)
		var truncated *store.TruncatedError
		switch {
		case errors.Is(err, io.EOF):
			return w.finish(ctx)
		case errors.As(err, &truncated):
			err = w.skip(frames, truncated.Head)
		case errors.Is(err, store.ErrCorrupt):
			err = w.skipDamage(ctx, frames, err)
		case err == nil:
			err = w.visit(frame)
		}
		if err != nil {
			return err
		}
		if w.progress != nil {
			w.progress(frames.Offset()-v.Data.Head, w.Bytes)
		}
	}
}

func (w *walk) advance() (err error) {
	w.passed = w.record
	if w.record, err, w.hasRecord = w.nextRecord(); err != nil || !w.hasRecord {
		return err
	}
	record, passed := w.record, w.passed
	if w.Records++; record.Flags.Has(index.Discontinuity) || passed.Time == 0 {
		w.Runs++
	}
	switch {
	case passed.Time == 0:
	case record.Number != passed.Number+1:
		w.indexProblem("records %d to %d are damaged", passed.Number+1, record.Number-1)
	case record.Time < passed.Time:
		w.problem("record %d (%s) is earlier than the one before (%s)", record.Number, record.Time, passed.Time)
	case record.Offset < passed.Offset:
		w.indexProblem("record %d points before the one before it", record.Number)
	}
	return nil
}

func (w *walk) visit(frame video.Frame) error {
	w.Frames++
	matched := false
	for w.hasRecord && w.record.Offset < frame.End {
		record := w.record
		// A closing record, or one whose frame a crash took, shares its offset with the next run's first frame.
		belongsBefore := frame.Flags.Has(index.Discontinuity) && record.Time <= frame.Time || frame.Time == 0
		switch {
		case record.Offset != frame.Offset:
			w.indexProblem("record %d points to offset %d, where no frame starts", record.Number, record.Offset)
		case record.Time == frame.Time && record.Flags.Has(index.RandomAccess) == frame.Key():
			matched = true
		case !belongsBefore && record.Flags != 0:
			w.indexProblem("record %d (%s, %s) differs from its frame (%s, %s)", record.Number, record.Time, record.Flags, frame.Time, frame.Flags)
		}
		if err := w.advance(); err != nil {
			return err
		}
	}
	v := w.view
	switch {
	case v.Empty() && !frame.Flags.Has(index.Indexed) && w.unindexed == 0, frame.Offset < v.First.Offset, frame.Time == 0:
		// No record can ever cover a frame that precedes the first indexed one.
	case frame.Offset >= v.Last.Offset:
		w.unindexed++
	case frame.Flags.Has(index.Indexed) && !matched:
		w.indexProblem("the indexed frame at offset %d has no record", frame.Offset)
	case frame.Time >= v.Last.Time:
		w.problem("the frame at offset %d (%s) is not earlier than the last record (%s)", frame.Offset, frame.Time, v.Last.Time)
	case frame.Time < v.First.Time:
		w.early++
	}
	return nil
}

func (w *walk) skipDamage(ctx context.Context, frames *video.Cursor, cause error) error {
	from := frames.Offset()
	resume, err := w.view.Reader().FindKeyFrame(ctx, from+1, w.view.Data.Tail, w.passed.Time)
	if err != nil {
		return err
	}
	if errors.Is(cause, video.ErrTornFrame) && resume == w.view.Data.Tail {
		w.problem("the data ends inside the frame at offset %d", from)
	} else {
		w.problem("offsets %d to %d are damaged: %v", from, resume, cause)
	}
	return w.skip(frames, resume)
}

func (w *walk) skip(frames *video.Cursor, offset int64) error {
	frames.SkipTo(offset)
	for w.hasRecord && w.record.Offset < offset {
		if err := w.advance(); err != nil {
			return err
		}
	}
	return nil
}

func (w *walk) finish(ctx context.Context) error {
	for w.hasRecord {
		if err := w.advance(); err != nil {
			return err
		}
	}
	if w.early > 0 {
		w.Notes = append(w.Notes, fmt.Sprintf("%d frames are shown before the first record's time, as the leading pictures of an open GOP are", w.early))
	}
	recording, err := w.view.Reader().Recording(ctx)
	if w.unindexed > 0 && !recording {
		w.Notes = append(w.Notes, fmt.Sprintf("%d frames follow the last record, as after a crash; they play, and the next writer closes them off", w.unindexed))
	}
	return err
}
