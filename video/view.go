package video

import (
	"context"
	"fmt"
	"iter"
	"slices"

	"reel/index"
	"reel/store"
)

// View is a recording's index as it stood at one moment. One goroutine uses it.
// If retention overtakes it, its methods fail with a *store.TruncatedError.
type View struct {
	// Data is the extent of the data stream, which holds all that the records point to.
	Data store.Info
	// First and Last are the outermost records. They are zero if the view is Empty.
	First, Last index.Entry

	reader  *Reader
	records index.Records
	// pending are records that follow the stored ones; see IncludeTail.
	pending []index.Entry
	runs    *runList
}

// View looks at the index. Its cost does not depend on the recording's length.
func (r *Reader) View(ctx context.Context) (*View, error) {
	for {
		v, err := r.view(ctx)
		if !store.IsTruncated(err) {
			return v, err
		}
	}
}

func (r *Reader) view(ctx context.Context) (*View, error) {
	// The index first: data that is measured later covers all of its records.
	reader, info, err := r.companion(ctx, IndexName(r.name))
	if err != nil {
		return nil, err
	}
	v := &View{reader: r, records: index.NewRecords(reader, info)}
	if v.Data, err = r.data.Info(ctx); err != nil {
		return nil, err
	}
	// After a power cut the last records may point past the data, until a writer mends that.
	last, found, err := index.Find(v.records.Before(ctx, v.records.End), func(e index.Entry) bool { return e.Offset <= v.Data.Tail })
	if err != nil || !found {
		v.records.End = v.records.First
		return v, err
	}
	v.records.End = last.Number + 1
	if last.Offset < v.Data.Head {
		v.records.First = v.records.End
		return v, nil
	}
	v.Last = last
	if v.First, _, err = index.Find(v.records.From(ctx, 0), nil); err == nil && v.First.Offset < v.Data.Head {
		// Retention cut the data just now, or another tool cut only the data.
		v.First, err = v.FirstWhere(ctx, func(e index.Entry) bool { return e.Offset >= v.Data.Head })
	}
	v.records.First = v.First.Number
	return v, err
}

// Reader is the reader that the view came from.
func (v *View) Reader() *Reader { return v.reader }

// Empty reports whether the view has no record.
func (v *View) Empty() bool { return v.Last.Time == 0 }

// BetweenRuns reports whether the last record closes a run, and no frame follows it.
func (v *View) BetweenRuns() bool { return v.closes(v.Last) }

// A key frame is appended just after its record, so that record is never an end.
func (v *View) closes(e index.Entry) bool { return e.Offset == v.Data.Tail && e.Flags == 0 }

// End is the number that the next record will have.
func (v *View) End() int64 { return v.records.End + int64(len(v.pending)) }

// From yields the records from number on. An error ends the sequence.
func (v *View) From(ctx context.Context, number int64) iter.Seq2[index.Entry, error] {
	return func(yield func(index.Entry, error) bool) {
		for entry, err := range v.records.From(ctx, number) {
			if !yield(entry, err) || err != nil {
				return
			}
		}
		for _, entry := range v.pending {
			if entry.Number >= number && !yield(entry, nil) {
				return
			}
		}
	}
}

// Before yields the records below number, last first. An error ends the sequence.
func (v *View) Before(ctx context.Context, number int64) iter.Seq2[index.Entry, error] {
	return func(yield func(index.Entry, error) bool) {
		for _, entry := range slices.Backward(v.pending) {
			if entry.Number < number && !yield(entry, nil) {
				return
			}
		}
		v.records.Before(ctx, number)(yield)
	}
}

// NoVideo is an ErrNoVideo that says what there is instead.
func (v *View) NoVideo() error {
	if v.Empty() {
		return store.StreamError(v.reader.name, fmt.Errorf("%w has been recorded yet", ErrNoVideo))
	}
	return store.StreamError(v.reader.name, fmt.Errorf("%w at that time; the recording covers %s to %s", ErrNoVideo, v.First.Time, v.Last.Time))
}

// CheckBoundary makes sure that a frame starts at offset, or that the data ends there.
func (v *View) CheckBoundary(ctx context.Context, offset int64) error {
	name := v.reader.name
	switch {
	case offset < v.Data.Head:
		return &store.TruncatedError{Name: name, Offset: offset, Head: v.Data.Head}
	case offset > v.Data.Tail:
		return store.StreamError(name, fmt.Errorf("offset %d is %w (%d)", offset, store.ErrOutOfRange, v.Data.Tail))
	case offset == v.Data.Tail || offset == v.Data.Head:
		return nil
	case offset+HeaderSize <= v.Data.Tail:
		// Payload bytes do not pass for a header that also has a time of this recording.
		frame, err := v.reader.FrameStart(ctx, offset, 0)
		if err == nil && !v.Empty() && frame.Time >= v.First.Time && frame.Time <= v.Last.Time {
			return nil
		}
	}
	start := v.Data.Head
	if !v.Empty() && v.First.Offset <= offset {
		entry, err := v.LastBefore(ctx, func(e index.Entry) bool { return e.Offset > offset })
		if err != nil {
			return err
		}
		start = entry.Offset
	}
	end, err := v.reader.scan(ctx, start, offset, func(Frame) bool { return true })
	if err == nil && end != offset {
		err = store.StreamError(name, fmt.Errorf("offset %d is %w", offset, ErrMisaligned))
	}
	return err
}
