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
// those of indexed frames, and a closing record for each run. Damage ends a run,
// and the scan goes on at the next key frame that can be found.
func (v *View) scanTail(ctx context.Context, limit int64) (tailScan, error) {
	scan := tailScan{after: v.Last, limit: limit, end: max(v.Last.Offset, v.Data.Head)}
	tail := tailIndexer{last: v.Last.Record}
	for offset := scan.end; offset < limit; {
		var err error
		if scan.end, err = v.reader.scan(ctx, offset, limit, tail.visit); err != nil {
			return scan, err
		}
		tail.closeRun(scan.end)
		tail.afterDamage = true
		if offset, err = v.reader.FindKeyFrame(ctx, scan.end+1, limit, tail.last.Time); err != nil {
			return scan, err
		}
	}
	scan.records = tail.records
	return scan, nil
}

type tailIndexer struct {
	records []index.Record
	last    index.Record
	latest  index.Time
	// unclosed is set while timed frames follow the last closing record.
	unclosed, afterDamage bool
}

func (t *tailIndexer) visit(frame Frame) bool {
	discontinuous := frame.Flags.Has(index.Discontinuity) || t.afterDamage
	// A record whose own frame a crash took may point at a later run's.
	recorded := frame.Offset == t.last.Offset && frame.Time == t.last.Time && (t.last.Flags != 0 || !discontinuous)
	if frame.Flags.Has(index.Indexed) && !recorded && frame.Time != 0 && frame.Time >= t.last.Time {
		record := frame.record()
		if discontinuous {
			record.Flags |= index.Discontinuity
			if max(t.latest, t.last.Time) < frame.Time {
				t.closeRun(frame.Offset)
			}
		}
		t.records, t.last, t.afterDamage = append(t.records, record), record, false
	}
	if frame.Time != 0 && frame.Time < index.MaxTime {
		t.latest, t.unclosed = max(t.latest, frame.Time), true
	}
	return true
}

func (t *tailIndexer) closeRun(offset int64) {
	if t.unclosed && t.last.Time != 0 {
		t.last = index.Record{Time: max(t.latest, t.last.Time) + 1, Offset: offset}
		t.records = append(t.records, t.last)
	}
	t.unclosed = false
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
