package video

import "reel/index"

// ContinueRun makes the next buffer follow on from the stored frames, with no
// discontinuity. It is for a caller that repeats an interrupted writer's input,
// and does nothing once a buffer has been written.
func (w *Writer) ContinueRun() {
	if w.run.written || w.data.Offset() == 0 {
		return
	}
	reference := w.last.Time
	if w.last.Flags.Has(index.RandomAccess) && w.last.Offset == w.data.Offset() {
		// The other writer died between a record and its frame, which must again be due.
		reference = max(1, reference.Add(-w.indexing.Min))
	}
	w.run = runProgress{written: true, indexed: reference != 0, reference: reference, lastKey: reference, latest: reference}
}
