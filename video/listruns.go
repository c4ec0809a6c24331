package video

import (
	"context"
	"errors"
	"slices"

	"reel/store"
)

// listRunsIfDue ignores failure: readers derive what the list lacks, and the next record tries again.
func (w *Writer) listRunsIfDue(ctx context.Context) {
	if w.runsStale && w.updateRuns(ctx) != nil && w.runs != nil {
		_ = w.runs.Close(ctx) // a store.Writer that has failed stays so
		w.runs = nil
	}
}

func (w *Writer) updateRuns(ctx context.Context) (err error) {
	name := RunsName(w.name)
	if w.runs == nil {
		w.runs, err = w.store.OpenWriter(ctx, name)
	}
	if errors.Is(err, store.ErrCorrupt) { // it is only derived, so it starts afresh
		if err = errors.Join(w.store.DeleteStream(ctx, name), w.store.CreateStream(ctx, name, store.StreamConfig{})); err == nil {
			w.runs, err = w.store.OpenWriter(ctx, name)
		}
	}
	if err != nil {
		return err
	}
	return w.withView(ctx, func(v *View) error { return w.listRuns(ctx, v) })
}

// listRuns stores the entries that a reader would otherwise have to derive.
func (w *Writer) listRuns(ctx context.Context, v *View) error {
	list, err := v.runList(ctx)
	if err != nil {
		return err
	}
	if err := cutOrPad(ctx, w.runs, list.stored.End, runSize); err != nil {
		return err
	}
	w.listedRecord = v.reader.derived.base.Record
	for entries := range slices.Chunk(list.derived, runInterval) {
		var encoded []byte
		for _, run := range entries {
			if w.listedRecord = run.Record; run.Record >= w.firstRecord {
				run.Span = w.indexing.span()
			}
			encoded = run.append(encoded)
		}
		if err := w.runs.Append(ctx, encoded); err != nil {
			return err
		}
	}
	w.runsStale = false
	return w.runs.Flush(ctx)
}
