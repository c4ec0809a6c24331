package video

import (
	"context"
	"errors"
	"io"
	"slices"

	"reel/index"
	"reel/store"
)

// withView runs use on a fresh look at what the Writer has stored.
func (w *Writer) withView(ctx context.Context, use func(*View) error) error {
	if err := w.index.Flush(ctx); err != nil {
		return err
	}
	reader, err := OpenReader(ctx, w.store, w.name)
	if err != nil {
		return err
	}
	defer reader.Close()
	for {
		view, err := reader.View(ctx)
		if err == nil {
			err = use(view)
		}
		if !store.IsTruncated(err) {
			return err
		}
	}
}

// recover makes the index describe exactly the whole frames that are stored.
func (w *Writer) recover(ctx context.Context) error {
	if err := w.withView(ctx, func(v *View) error { return w.mend(ctx, v) }); err != nil {
		return err
	}
	w.firstRecord = w.nextRecord()
	return w.updateRuns(ctx)
}

func (w *Writer) mend(ctx context.Context, v *View) error {
	scan, err := v.scanTail(ctx, v.Data.Tail)
	if err != nil {
		return err
	}
	if debris, err := v.isDebris(ctx, scan.end); err != nil {
		return err
	} else if debris {
		if err := w.data.Rewind(ctx, scan.end); err != nil && !errors.Is(err, errors.ErrUnsupported) {
			return err
		}
	}
	if err := cutOrPad(ctx, w.index, v.records.End, index.RecordSize); err != nil {
		return err
	}
	if v.Empty() && w.index.Offset() > 0 {
		// Whatever could not be cut describes other data, and must never seem valid.
		if err := errors.Join(w.index.Flush(ctx), w.store.Truncate(ctx, IndexName(w.name), w.index.Offset())); err != nil {
			return err
		}
	}
	w.last = v.Last.Record
	for _, record := range scan.records {
		if err := w.addRecord(ctx, record); err != nil {
			return err
		}
	}
	return nil
}

// isDebris reports whether the data from offset on is a torn frame or zeros. Any
// other damage may hold video, so it stays, and the next run starts after it.
func (v *View) isDebris(ctx context.Context, offset int64) (bool, error) {
	if offset == v.Data.Tail {
		return false, nil
	}
	frames := v.reader.Frames(offset, v.Data.Tail)
	defer frames.Close()
	if _, err := frames.Next(ctx); errors.Is(err, ErrTornFrame) {
		return true, nil
	}
	for buffer := make([]byte, 64<<10); offset < v.Data.Tail; {
		n, err := v.reader.data.ReadAt(ctx, buffer, offset)
		if err != nil || slices.ContainsFunc(buffer[:n], func(b byte) bool { return b != 0 }) {
			if errors.Is(err, store.ErrCorrupt) || errors.Is(err, io.EOF) {
				err = nil
			}
			return false, err
		}
		offset += int64(n)
	}
	return true, nil
}

// cutOrPad leaves a list with count items. Where the store cannot cut, it pads
// to a whole item instead, and readers pass over what is damaged.
func cutOrPad(ctx context.Context, list store.Writer, count, itemSize int64) error {
	if list.Offset() > count*itemSize {
		if err := list.Rewind(ctx, count*itemSize); !errors.Is(err, errors.ErrUnsupported) {
			return err
		}
	}
	if partial := list.Offset() % itemSize; partial != 0 {
		return list.Append(ctx, slices.Repeat([]byte{0xff}, int(itemSize-partial)))
	}
	return nil
}
