package hls

import (
	"context"
	"errors"
	"fmt"
	"io"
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
			retime.meet(out, frame)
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
			retime.meet(out, next)
		}
	}
	_, err := to.Write(out)
	return err
}
