package hls

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"sync"

	"reel/index"
	"reel/store"
	"reel/video"
	"reel/video/fmp4"
)

// Media goes out in writes of about this size, whatever its length.
const writeSize = 256 << 10

var outputs = sync.Pool{New: func() any { return new([]byte) }}

// CheckRange makes sure that two offsets bound whole, stored frames.
func CheckRange(ctx context.Context, view *video.View, begin, end int64) error {
	if begin < 0 || begin > end {
		return fmt.Errorf("%w range: begin (%d) must lie between 0 and end (%d)", store.ErrInvalid, begin, end)
	}
	if err := view.CheckBoundary(ctx, begin); err != nil {
		return err
	}
	return view.CheckBoundary(ctx, end)
}

// WritePayloads writes the payloads of a checked range, as they are stored.
func WritePayloads(ctx context.Context, to io.Writer, view *video.View, begin, end int64) error {
	return writeFrames(ctx, to, view.Reader(), begin, end, nil)
}

// WriteSegment writes a checked range as an HLS segment. For MP4 it leaves out
// the init segments, and corrects each picture's estimated duration by the next
// one's decode time: browsers take a wrong one for a hole, and skip to a key frame.
func WriteSegment(ctx context.Context, to io.Writer, view *video.View, begin, end int64) error {
	return writeFrames(ctx, to, view.Reader(), begin, end, &retimer{followed: end < view.Data.Tail})
}

// WriteSegmentAfterInit is WriteSegment with the init segment in front, if the range starts with a discontinuity.
func WriteSegmentAfterInit(ctx context.Context, to io.Writer, view *video.View, begin, end int64) error {
	if begin < end {
		frame, err := view.Reader().FrameStart(ctx, begin, fmp4.MaxInitSize)
		if init, _ := fmp4.SplitInit(frame.Payload); err == nil && frame.Flags.Has(index.Discontinuity) {
			_, err = to.Write(init)
		}
		if err != nil {
			return err
		}
	}
	return WriteSegment(ctx, to, view, begin, end)
}

func writeFrames(ctx context.Context, to io.Writer, reader *video.Reader, begin, end int64, retime *retimer) error {
	frames := reader.Frames(begin, end)
	defer frames.Close()
	pooled := outputs.Get().(*[]byte)
	out := (*pooled)[:0]
	defer func() {
		if *pooled = out; cap(out) <= 4*writeSize {
			outputs.Put(pooled)
		}
	}()
	for {
		frame, err := frames.Next(ctx)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return err
		}
		if retime != nil {
			_, frame.Payload = fmp4.SplitInit(frame.Payload)
			retime.correctPrevious(out, frame)
		}
		if len(out) >= writeSize {
			if _, err := to.Write(out); err != nil {
				return err
			}
			out = out[:0]
		}
		if retime != nil {
			retime.previousAt = len(out)
		}
		out = append(out, frame.Payload...)
	}
	if retime != nil && retime.correctable && retime.followed {
		// If the frame after the range cannot be read, the estimate stands.
		if next, err := reader.FrameAt(ctx, end); err == nil {
			retime.correctPrevious(out, next)
		}
	}
	_, err := to.Write(out)
	return err
}

// hls.js has the browser subtract its first picture's time, as seconds in a float64. At the size of TAI
// that can round up to the next microsecond, which puts the picture before zero and drops its whole GOP.
// So a key frame of such a time is moved back to a whole microsecond: nine ticks at 90 kHz make a hundred.
const hugeTime, wholeMicroseconds = 1 << 42, 9

// retimer remembers the picture that was last put in the output.
type retimer struct {
	// followed says that another frame is stored after the range.
	followed bool

	samples     []fmp4.Located
	previous    fmp4.Located
	previousAt  int
	correctable bool
}

func (r *retimer) correctPrevious(out []byte, next video.Frame) {
	// A payload that does not parse has no samples, and goes out as it is.
	r.samples, _ = fmp4.AppendSamples(r.samples[:0], next.Payload, nil)
	if len(r.samples) == 0 {
		r.correctable = false
		return
	}
	first := r.samples[0]
	if first.Key && first.DecodeTime > hugeTime {
		first.SetDecodeTime(next.Payload, first.DecodeTime-first.DecodeTime%wholeMicroseconds)
	}
	if duration := first.DecodeTime - r.previous.DecodeTime; r.correctable && first.TrackID == r.previous.TrackID &&
		!next.Flags.Has(index.Discontinuity) && duration > 0 && duration <= math.MaxInt32 {
		r.previous.SetDuration(out[r.previousAt:], uint32(duration))
	}
	r.previous = first
	r.correctable = first.DecodeTime >= 0 && (len(r.samples) == 1 || r.samples[1].TrackID != first.TrackID)
}

// Init returns the init segment for the video after a number of breaks.
func Init(ctx context.Context, view *video.View, breaks uint32) ([]byte, error) {
	_, key, err := runStart(ctx, view, func(run video.Run) uint32 { return run.Breaks }, breaks)
	if err != nil {
		return nil, err
	}
	init, err := view.Reader().InitAt(ctx, key)
	if err != nil {
		return nil, err
	}
	return init.Bytes(), nil
}

// runStart finds the entry at which a counter reached a number, and the first key frame that is left after it.
func runStart(ctx context.Context, view *video.View, counter func(video.Run) uint32, number uint32) (video.Run, index.Entry, error) {
	for retried := false; ; retried = true {
		run, err := view.FirstRun(ctx, func(run video.Run) bool { return counter(run) >= number })
		var key index.Entry
		if err == nil && counter(run) != number {
			err = view.NoVideo()
		}
		if err == nil {
			key, err = view.KeyFrom(ctx, run.Record)
		}
		if retried || !errors.Is(err, video.ErrNoVideo) {
			return run, key, err
		}
		// The playlist may have listed a run whose records a crash took.
		if err := view.IncludeTail(ctx); err != nil {
			return run, key, err
		}
	}
}
