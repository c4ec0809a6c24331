package export

import (
	"context"
	"errors"
	"io"

	"reel/video"
	"reel/video/fmp4"
)

// maxFragmentSize bounds a fragment that was stored as several frames.
const maxFragmentSize = 256 << 20

// fragmentReader rejoins the frames that an oversized buffer was split into.
type fragmentReader struct {
	frames *video.Cursor
	// start is where the latest fragment began, whether or not it could be read.
	start  int64
	joined []byte
}

func newFragmentReader(reader *video.Reader, within Range) *fragmentReader {
	return &fragmentReader{frames: reader.Frames(within.Begin, within.End)}
}

// next returns a frame that is valid until the next call.
func (r *fragmentReader) next(ctx context.Context) (video.Frame, error) {
	r.start = r.frames.Offset()
	whole, err := r.frames.Next(ctx)
	if err != nil {
		return whole, err
	}
	if len(whole.Payload) == video.MaxPayloadSize && !fmp4.Whole(whole.Payload) {
		for r.joined = append(r.joined[:0], whole.Payload...); !fmp4.Whole(r.joined); {
			part, err := r.frames.Next(ctx)
			if err != nil && !errors.Is(err, io.EOF) {
				return whole, err
			}
			if err != nil || part.Flags != 0 || len(r.joined) > maxFragmentSize {
				return whole, fmp4.ErrMalformed
			}
			r.joined, whole.End = append(r.joined, part.Payload...), part.End
		}
		whole.Payload = r.joined
	}
	return whole, nil
}

func (r *fragmentReader) close() { r.frames.Close() }
