package checkpoint

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"reel/index"
	"reel/store"
	"reel/video"
)

const (
	// sameTimeline is how near an output's times must be to the checkpoint's to be taken for the same scale.
	sameTimeline = 10 * time.Second
	// reorderDepth is the most pictures that H.264 and H.265 hold back.
	reorderDepth = 16
	// longestPicture bounds the duration that is guessed for a frame, which may hold several pictures.
	longestPicture = 100 * time.Millisecond
)

// replay recognises the buffers that a recording holds from before a restart.
// Copied frames are compared with the stored ones, which is exact whatever their
// times. Anything else may have been encoded afresh, and is known by its time.
type replay struct {
	reader *video.Reader
	mark   *Mark
	// stored are the frames from the mark on.
	stored *video.Cursor
	// times are those of the last two groups of pictures, sorted.
	times     []index.Time
	reordered bool
	passed    bool
}

// resume prepares for a restart from a checkpoint at time from. It returns the
// time before which the output has everything, as far as that can be told.
func (o *Output) resume(ctx context.Context, mark *Mark, from index.Time) (index.Time, error) {
	o.writing.Lock()
	defer o.writing.Unlock()
	o.endReplay()
	tail := o.writer.Offset()
	o.mutex.Lock()
	o.progress = progress{tail: tail}
	o.mutex.Unlock()
	if mark != nil && mark.Initial && mark.Offset >= tail {
		return from, nil // whatever it holds is not this pipeline's
	}
	if err := o.writer.Flush(ctx); err != nil {
		return 0, err
	}
	reader, err := video.OpenReader(ctx, o.store, o.name)
	if err != nil {
		return 0, err
	}
	r := &replay{reader: reader, mark: mark, stored: reader.Frames(tail, tail)}
	o.replay = r
	if err := r.readTimes(ctx, tail); err != nil || mark == nil {
		return from, err
	}
	r.stored.SkipTo(mark.Offset)
	if mark.Offset >= tail || len(r.times) == 0 {
		return from, nil
	}
	if first, err := reader.FrameStart(ctx, mark.Offset, 0); err == nil && first.Time.Sub(from).Abs() <= sameTimeline {
		from = max(from, r.firstMissing())
	}
	return from, nil
}

func (r *replay) readTimes(ctx context.Context, tail int64) error {
	for {
		err := r.scanLastGroups(ctx, tail)
		if !store.IsTruncated(err) {
			r.reordered = !slices.IsSorted(r.times)
			slices.Sort(r.times)
			r.times = slices.Compact(r.times)
			return err
		}
	}
}

func (r *replay) scanLastGroups(ctx context.Context, tail int64) error {
	view, err := r.reader.View(ctx)
	if r.times = nil; err != nil || view.Empty() {
		return err
	}
	start := view.Last
	for range 2 {
		key, found, err := index.Find(view.Before(ctx, start.Number), func(e index.Entry) bool { return e.Flags != 0 })
		if err != nil {
			return err
		}
		if found {
			start = key
		}
	}
	frames := r.reader.Frames(start.Offset, tail)
	defer frames.Close()
	for {
		frame, err := frames.Next(ctx)
		if err != nil {
			return ignoreEnd(err)
		}
		if frame.Time != 0 {
			r.times = append(r.times, frame.Time)
		}
	}
}

func ignoreEnd(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, store.ErrCorrupt) {
		return nil
	}
	return err
}

// firstMissing is when the first picture that the recording lacks is due. That
// is at its end, unless it stopped between a picture and the B-frames before it.
func (r *replay) firstMissing() index.Time {
	// A picture that an earlier restart repeated may differ from its twin by a rounding.
	times := slices.CompactFunc(slices.Clone(r.times), func(a, b index.Time) bool { return a.Sub(b).Abs() < time.Millisecond })
	if len(times) < reorderDepth/2 {
		return times[0] + 1 // too few to tell a hole from the frame rate
	}
	shortest := times[1].Sub(times[0])
	for i := 2; i < len(times); i++ {
		shortest = min(shortest, times[i].Sub(times[i-1]))
	}
	last, duration := len(times)-1, shortest
	for i := last; i > 0; i-- {
		if step := times[i].Sub(times[i-1]); step-shortest <= shortest/2 {
			duration = max(duration, step)
		} else if r.reordered && i > len(times)-reorderDepth/2 {
			last = i - 1
		}
	}
	return times[last].Add(min(duration, longestPicture))
}

// passOver reports whether the recording holds the buffer. If not, the replay is over.
func (o *Output) passOver(ctx context.Context, buffer *Buffer) (held bool, err error) {
	r := o.replay
	exact := buffer.copied() && r.mark != nil
	if !exact {
		held = r.holdsTime(buffer.Time)
	} else if held = buffer.SourceEnd <= r.mark.Copied && !o.endsBefore(buffer.Time); !held {
		if held, err = r.holdsFrame(ctx, buffer); held {
			o.advance(buffer, r.stored.Offset(), r.stored.Offset())
		}
	}
	if held || err != nil {
		r.passed = r.passed || held
		return held, err
	}
	if behind := buffer.Time != 0 && buffer.Time < o.writer.NotBefore(); r.passed && (exact || !buffer.Key) || !exact && behind {
		o.writer.ContinueRun()
		buffer.Discontinuity = buffer.Discontinuity && exact
	}
	o.endReplay()
	return false, nil
}

// endsBefore shows up a source that was removed and recorded anew, whose offsets start again.
func (o *Output) endsBefore(t index.Time) bool {
	// The last record may be that of a frame that was never stored, so the frames are asked too.
	end, times := o.writer.NotBefore(), o.replay.times
	return end != 0 && end <= t && (len(times) == 0 || times[len(times)-1] < t)
}

func (r *replay) holdsTime(t index.Time) bool {
	if t == 0 || len(r.times) == 0 {
		return r.passed
	}
	at, found := slices.BinarySearch(r.times, t)
	return found || at == 0
}

// holdsFrame looks beyond the next stored frame, as retention may have taken some from the source meanwhile.
func (r *replay) holdsFrame(ctx context.Context, buffer *Buffer) (bool, error) {
	for {
		frame, err := r.stored.Next(ctx)
		if store.IsTruncated(err) {
			// The output's own retention has taken the frame already.
			r.stored.SkipTo(r.stored.Offset() + buffer.SourceEnd - buffer.SourceOffset)
			return true, nil
		}
		if err != nil {
			return false, ignoreEnd(err)
		}
		if frame.Time == buffer.Time && bytes.Equal(frame.Payload, buffer.Payload) {
			return true, nil
		}
	}
}

func (r *replay) close() {
	r.stored.Close()
	_ = r.reader.Close() // nothing was written through it
}
