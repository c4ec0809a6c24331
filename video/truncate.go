package video

import (
	"context"

	"reel/index"
)

// Truncate drops all that precedes a stored record. The index goes first, so
// that no record ever points at missing data.
func (v *View) Truncate(ctx context.Context, keep index.Entry) error {
	// The list of runs is read first, as bringing it up to date needs the records that go.
	runs, err := v.runList(ctx)
	if err != nil {
		return err
	}
	st, name := v.reader.store, v.reader.name
	if err := st.Truncate(ctx, IndexName(name), keep.Number*index.RecordSize); err != nil {
		return err
	}
	if err := st.Truncate(ctx, name, keep.Offset); err != nil {
		return err
	}
	after, err := runs.stored.Search(ctx, func(run Run) bool { return run.Record > keep.Number })
	if err != nil || after-1 <= runs.stored.First {
		return err
	}
	return st.Truncate(ctx, RunsName(name), (after-1)*runSize)
}
