package video

import (
	"context"
	"slices"
	"time"

	"reel/video/mpegts"
)

const (
	// tablesWithin is twice the longest time that DVB allows between program tables.
	tablesWithin = time.Second
	// maxLookahead bounds the search where frames have no times.
	maxLookahead = 16 << 20
)

// ProgramTables returns what a demuxer needs in front of an MPEG-TS key frame: a copy of the
// next PAT and PMT that are stored before end. Muxers repeat them by the clock rather than at
// key frames, and a demuxer drops all that precedes them. It returns nil for any other payload,
// and if there are none. A failure is left for the reading of those frames to report.
func (r *Reader) ProgramTables(ctx context.Context, key Frame, end int64) []byte {
	if !mpegts.Whole(key.Payload) {
		return nil
	}
	info, err := r.Info(ctx)
	if err != nil {
		return nil
	}
	frames := r.Frames(key.Offset, min(end, info.Tail, key.Offset+maxLookahead))
	defer frames.Close()
	var tables mpegts.Tables
	for {
		frame, err := frames.Next(ctx)
		if err != nil || key.Time != 0 && frame.Time.Sub(key.Time) > tablesWithin {
			return nil
		}
		for packet := range slices.Chunk(frame.Payload, mpegts.PacketSize) {
			if tables.Add(packet) {
				return tables.Packets
			}
		}
	}
}
