package hls

import (
	"context"
	"io"

	"reel/video"
	"reel/video/mpegts"
)

// WriteTransportSegment writes a checked range of MPEG-TS, starting with a PAT and a PMT as RFC 8216
// asks. They are copies of the range's own first ones, and a packet may be sent twice.
func WriteTransportSegment(ctx context.Context, to io.Writer, view *video.View, begin, end int64) error {
	if begin < end {
		first, err := view.Reader().FrameStart(ctx, begin, mpegts.PacketSize)
		if err == nil {
			_, err = to.Write(view.Reader().ProgramTables(ctx, first, end))
		}
		if err != nil {
			return err
		}
	}
	return WritePayloads(ctx, to, view, begin, end)
}
