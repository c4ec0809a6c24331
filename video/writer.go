package video

import (
	"context"
	"errors"
	"fmt"
	"time"

	"reel/index"
	"reel/store"
)

// Tracks of one container may trail each other. Within this much, a key frame
// that is behind the index is stored without a record rather than refused.
const interleaveTolerance = 10 * time.Second

// Buffer is a piece of media to be written. It becomes one frame, or several
// with one timestamp if it is larger than MaxPayloadSize.
type Buffer struct {
	// Time is the presentation time, or zero if unknown.
	Time index.Time
	// Duration is not stored: it places the run's closing record.
	Duration      time.Duration
	Key           bool
	Discontinuity bool
	Payload       []byte
}

// WriterOptions may be left zero.
type WriterOptions struct {
	// Indexing is DefaultIndexing if nil.
	Indexing *Indexing
	// RequireScope leaves a missing scope uncreated, and fails.
	RequireScope bool
	// Prepared leaves creating the three streams to the caller, who can so keep
	// the recording out of listings, by withholding its Tag, until it is whole.
	Prepared bool
}

// Writer appends to one recording. One goroutine uses it at a time, but Durable
// may be called from any. After an error other than ErrTimeOrder, close it and
// open another.
type Writer struct {
	store             store.Store
	name              store.Name
	indexing          Indexing
	data, index, runs store.Writer

	run  runProgress
	last index.Record
	// firstRecord is the number of this Writer's first record; listedRecord that of the last run entry.
	firstRecord, listedRecord int64
	runsStale                 bool
	failed                    bool

	scratch [HeaderSize]byte
	parts   [2][]byte
}

// OpenWriter creates the recording if need be, takes ownership of it, and closes
// off whatever an earlier writer left open. It fails with store.ErrOwned, and
// changes nothing, while another writer is alive.
func OpenWriter(ctx context.Context, st store.Store, name store.Name, options WriterOptions) (*Writer, error) {
	w := &Writer{store: st, name: name, indexing: DefaultIndexing}
	if options.Indexing != nil {
		w.indexing = *options.Indexing
	}
	if w.indexing.Min < 0 || w.indexing.Min > w.indexing.Max {
		return nil, fmt.Errorf("%w index interval: the minimum (%s) must lie between 0 and the maximum (%s)",
			store.ErrInvalid, w.indexing.Min, w.indexing.Max)
	}
	if err := w.open(ctx, options); err != nil {
		return nil, errors.Join(err, w.closeStreams(ctx))
	}
	return w, nil
}

func (w *Writer) open(ctx context.Context, options WriterOptions) (err error) {
	// Trying the stream first spares an account that may not create scopes a refusal.
	if !options.Prepared {
		err = Create(ctx, w.store, w.name)
	}
	if errors.Is(err, store.ErrNotFound) && !options.RequireScope {
		if err = w.store.CreateScope(ctx, w.name.Scope); err == nil {
			err = Create(ctx, w.store, w.name)
		}
	}
	if err != nil {
		return err
	}
	if w.data, err = w.store.OpenWriter(ctx, w.name); err != nil {
		return err
	}
	if w.index, err = w.store.OpenWriter(ctx, IndexName(w.name)); err != nil {
		return err
	}
	return w.recover(ctx)
}

// NotBefore is the earliest time at which a new run may start.
func (w *Writer) NotBefore() index.Time { return max(w.last.Time, w.run.end) }

// Offset is where the next frame will start.
func (w *Writer) Offset() int64 { return w.data.Offset() }

// Durable is the offset below which frames outlive a power cut. A record that is
// lost meanwhile is rebuilt from its frame.
func (w *Writer) Durable() int64 { return w.data.Durable() }

// Write stores a buffer, and does not keep it. An empty one is passed over.
func (w *Writer) Write(ctx context.Context, buffer Buffer) error {
	if len(buffer.Payload) == 0 {
		return nil
	}
	indexed := w.indexing.due(&w.run, &buffer)
	if err := w.checkOrder(&buffer, indexed); err != nil {
		return err
	}
	err := w.write(ctx, &buffer, indexed)
	w.failed = w.failed || err != nil
	return err
}

func (w *Writer) checkOrder(buffer *Buffer, indexed bool) error {
	if buffer.Time == 0 || buffer.Time >= w.last.Time {
		return nil
	}
	if indexed || buffer.Key && (buffer.Discontinuity || w.last.Time.Sub(buffer.Time) > interleaveTolerance) {
		return store.StreamError(w.name, fmt.Errorf("%w: a frame at %s cannot follow the index record at %s",
			ErrTimeOrder, buffer.Time, w.last.Time))
	}
	return nil
}

func (w *Writer) write(ctx context.Context, buffer *Buffer, indexed bool) error {
	frame := Frame{Time: buffer.Time, Offset: w.data.Offset()}
	if buffer.Key {
		frame.Flags |= index.RandomAccess
	}
	if buffer.Discontinuity || !w.run.written || indexed && !w.run.indexed {
		frame.Flags |= index.Discontinuity
	}
	if indexed {
		frame.Flags |= index.Indexed
		if err := w.addRecord(ctx, frame.record()); err != nil {
			return err
		}
	}
	for rest := buffer.Payload; len(rest) > 0; frame.Flags = 0 {
		size := min(len(rest), MaxPayloadSize)
		w.parts = [2][]byte{appendHeader(w.scratch[:0], frame.Flags, frame.Time, size), rest[:size]}
		err := w.data.Append(ctx, w.parts[:]...)
		if w.parts[1], rest = nil, rest[size:]; err != nil {
			return err
		}
	}
	w.run.advance(buffer, indexed)
	if indexed {
		w.listRunsIfDue(ctx)
	}
	return nil
}

// addRecord first makes the data before the record visible, as its readers rely on that.
func (w *Writer) addRecord(ctx context.Context, record index.Record) error {
	if err := w.data.Flush(ctx); err != nil {
		return err
	}
	if err := w.index.Append(ctx, record.Append(w.scratch[:0])); err != nil {
		return err
	}
	w.last = record
	w.runsStale = w.runsStale || record.Flags.Has(index.Discontinuity) || w.nextRecord()-1-w.listedRecord >= runInterval
	return nil
}

func (w *Writer) nextRecord() int64 { return w.index.Offset() / index.RecordSize }

// EndRun writes the closing record. The next buffer starts a new run.
func (w *Writer) EndRun(ctx context.Context) error {
	end := w.run.end
	if w.run = (runProgress{}); end == 0 {
		return nil
	}
	err := w.addRecord(ctx, index.Record{Time: max(end, w.last.Time), Offset: w.data.Offset()})
	w.failed = w.failed || err != nil
	return err
}

// EndRunBefore is EndRun for a caller that knows when the next run starts, in
// case the last frame's estimated duration overshot that.
func (w *Writer) EndRunBefore(ctx context.Context, next index.Time) error {
	if next > w.run.latest {
		w.run.end = min(w.run.end, next)
	}
	return w.EndRun(ctx)
}

// Flush waits until readers can see all that was written.
func (w *Writer) Flush(ctx context.Context) error {
	if err := w.data.Flush(ctx); err != nil {
		return err
	}
	return w.index.Flush(ctx)
}

// Sync waits until all that was written is durable.
func (w *Writer) Sync(ctx context.Context) error {
	if err := w.data.Sync(ctx); err != nil {
		return err
	}
	return w.index.Sync(ctx)
}

// Close ends the run, syncs, and gives up ownership. After a failure, the run is
// left for the next Writer to close, which can see what was really stored.
func (w *Writer) Close(ctx context.Context) error {
	var err error
	if !w.failed {
		err = w.EndRun(ctx)
	}
	return errors.Join(err, w.closeStreams(ctx))
}

// closeStreams releases the data last, as holding it is what owning the recording means.
func (w *Writer) closeStreams(ctx context.Context) error {
	var err error
	if w.data != nil {
		_ = w.data.Sync(ctx) // before the index; Close repeats a failure
	}
	if w.runs != nil {
		_ = w.runs.Close(ctx) // the next Writer derives whatever is missing
	}
	for _, stream := range []store.Writer{w.index, w.data} {
		if stream != nil {
			err = errors.Join(err, stream.Close(ctx))
		}
	}
	return err
}
