package video

import (
	"context"
	"errors"
	"io"

	"reel/index"
	"reel/store"
)

// maxReaderTail bounds what one look at an unindexed tail may cost. A Writer's
// recovery has no bound.
const maxReaderTail = 1 << 30

// tailScan is what the frames after the last record call for.
type tailScan struct {
	after   index.Entry
	limit   int64
	records []index.Record
	// end is where the whole frames stop.
	end int64
}

// scan visits whole frames until visit declines one, or damage or the limit is
// reached. It returns the offset at which it stopped.
func (r *Reader) scan(ctx context.Context, begin, limit int64, visit func(Frame) bool) (int64, error) {
	frames := r.Frames(begin, limit)
	defer frames.Close()
	for {
		frame, err := frames.Next(ctx)
		if errors.Is(err, io.EOF) || errors.Is(err, store.ErrCorrupt) {
			return frames.Offset(), nil
		}
		if err != nil || !visit(frame) {
			return frame.Offset, err
		}
	}
}

// scanTail finds the records that are missing for the frames after the last one:
// those of indexed frames, and a closing record for each run.
func (v *View) scanTail(ctx context.Context, limit int64) (tailScan, error) {
	scan := tailScan{after: v.Last, limit: limit}
	last, latest, unclosed := v.Last.Record, index.Time(0), false
	add := func(record index.Record) {
		scan.records, last = append(scan.records, record), record
	}
	closeRun := func(offset int64) {
		if unclosed && last.Time != 0 {
			add(index.Record{Time: max(latest, last.Time) + 1, Offset: offset})
		}
	}
	var err error
	scan.end, err = v.reader.scan(ctx, max(v.Last.Offset, v.Data.Head), limit, func(frame Frame) bool {
		recorded := frame.Offset == last.Offset && last.Time != 0 && (last.Flags != 0 || !frame.Flags.Has(index.Discontinuity))
		if frame.Flags.Has(index.Indexed) && !recorded && frame.Time != 0 && frame.Time >= last.Time {
			if frame.Flags.Has(index.Discontinuity) && max(latest, last.Time) < frame.Time {
				closeRun(frame.Offset)
			}
			add(frame.record())
		}
		if frame.Time != 0 && frame.Time < index.MaxTime {
			latest, unclosed = max(latest, frame.Time), true
		}
		return true
	})
	closeRun(scan.end)
	return scan, err
}

// IncludeTail adds the frames after the last record to the view, under the very
// records that the next Writer will give them if no more frames come. They are
// the GOP in progress, or what a crash left.
func (v *View) IncludeTail(ctx context.Context) error {
	if v.pending != nil || v.Last.Offset == v.Data.Tail {
		return nil
	}
	r := v.reader
	limit := min(v.Data.Tail, max(v.Last.Offset, v.Data.Head)+maxReaderTail)
	r.mutex.Lock()
	scan := r.tail
	r.mutex.Unlock()
	if scan.after != v.Last || scan.limit != limit {
		var err error
		if scan, err = v.scanTail(ctx, limit); err != nil {
			return err
		}
		r.mutex.Lock()
		r.tail = scan
		r.mutex.Unlock()
	}
	for _, record := range scan.records {
		entry := index.Entry{Record: record, Number: v.End()}
		if v.Empty() {
			v.First = entry
		}
		v.pending, v.Last, v.runs = append(v.pending, entry), entry, nil
	}
	return nil
}

// Recording reports whether a Writer has the recording open.
func (r *Reader) Recording(ctx context.Context) (bool, error) { return r.store.Owned(ctx, r.name) }
