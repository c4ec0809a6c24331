package audit

import (
	"context"
	"errors"
	"fmt"

	"reel/index"
	"reel/store"
	"reel/video"
)

// Repair closes off an open tail, cuts a torn one, and rebuilds a wrong index from
// the frames. It never removes a whole frame, and fails with store.ErrOwned while
// the recording is written. The report is of the state afterwards.
func Repair(ctx context.Context, st store.Store, name store.Name, progress func(done, total int64)) (*Report, error) {
	before, err := Check(ctx, st, name, progress)
	if err != nil || len(before.Problems)+len(before.Notes) == 0 {
		return before, err
	}
	dataBefore, err := extent(ctx, st, name)
	if err != nil {
		return nil, err
	}
	if dataBefore.Sealed {
		before.Notes = append(before.Notes, "the recording is sealed, so nothing can be mended")
		return before, nil
	}
	var repairs []string
	if before.indexWrong {
		if err := discardIndex(ctx, st, name); err != nil {
			return nil, err
		}
		repairs = append(repairs, "discarded the index, to rebuild it from the frames")
	}
	indexBefore, _ := extent(ctx, st, video.IndexName(name)) // a discarded one counts as empty

	// Opening a Writer is the recovery.
	writer, err := video.OpenWriter(ctx, st, name, video.WriterOptions{RequireScope: true})
	if err != nil {
		return nil, err
	}
	if cut := dataBefore.Tail - writer.Offset(); cut > 0 {
		repairs = append(repairs, fmt.Sprintf("cut %d bytes of torn or zero-filled data from the end", cut))
	}
	if err := writer.Close(ctx); err != nil {
		return nil, err
	}
	indexAfter, err := extent(ctx, st, video.IndexName(name))
	if err != nil {
		return nil, err
	}
	if indexAfter != indexBefore {
		count := func(info store.Info) int64 { return (info.Tail - info.Head) / index.RecordSize }
		repairs = append(repairs, fmt.Sprintf("made the index match the frames: it had %d records and has %d", count(indexBefore), count(indexAfter)))
	}
	after, err := Check(ctx, st, name, progress)
	if err == nil {
		after.Repairs = repairs
	}
	return after, err
}

// discardIndex holds the data stream meanwhile, so that no writer can be at work.
func discardIndex(ctx context.Context, st store.Store, name store.Name) (err error) {
	owner, err := st.OpenWriter(ctx, name)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, owner.Close(ctx)) }()
	for _, derived := range []store.Name{video.RunsName(name), video.IndexName(name)} {
		if err := st.DeleteStream(ctx, derived); err != nil && !errors.Is(err, store.ErrNotFound) {
			return err
		}
	}
	return nil
}
