package hls

import (
	"context"
	"errors"
	"io"
	"slices"

	"reel/video"
)

// These are from ISO/IEC 13818-1.
const (
	packetSize, syncByte = 188, 0x47
	patTable, pmtTable   = 0, 2
)

// Muxers repeat their tables ten times a second, so this reaches them at any likely bit rate.
const tableSearchSize = 2 << 20

// WriteTransportSegment writes a checked range of MPEG-TS, starting with a PAT and a PMT as RFC 8216
// asks: players drop what comes before those. They are copies of the range's own first ones, and the
// standard lets a packet be sent twice.
func WriteTransportSegment(ctx context.Context, to io.Writer, view *video.View, begin, end int64) error {
	tables, err := findTables(ctx, view.Reader(), begin, end)
	if err == nil && tables != nil {
		_, err = to.Write(tables)
	}
	if err != nil {
		return err
	}
	return WritePayloads(ctx, to, view, begin, end)
}

// findTables returns nil if the range starts with its tables, or has none.
func findTables(ctx context.Context, reader *video.Reader, begin, end int64) ([]byte, error) {
	frames := reader.Frames(begin, end)
	defer frames.Close()
	var pat []byte
	for mediaFirst := false; frames.Offset() < begin+tableSearchSize; {
		frame, err := frames.Next(ctx)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
		for packet := range slices.Chunk(frame.Payload, packetSize) {
			switch table, starts := tableIn(packet); {
			case starts && table == patTable && pat == nil:
				pat = slices.Clone(packet)
			case starts && table == pmtTable && pat != nil && mediaFirst:
				return append(pat, packet...), nil
			case starts && table == pmtTable && pat != nil:
				return nil, nil
			case !starts:
				mediaFirst = true
			}
		}
	}
	return nil, nil
}

// tableIn returns the id of the table that starts in a packet.
func tableIn(packet []byte) (table byte, starts bool) {
	const unitStart, hasAdaptation = 0x40, 0x20
	if len(packet) != packetSize || packet[0] != syncByte || packet[1]&unitStart == 0 {
		return 0, false
	}
	at := 4
	if packet[3]&hasAdaptation != 0 {
		at += 1 + int(packet[at])
	}
	if at < packetSize {
		at += 1 + int(packet[at])
	}
	if at >= packetSize {
		return 0, false
	}
	// The start code of audio or video reads as table 0 too, but is never on the PAT's PID.
	onPID0 := packet[1]&0x1f == 0 && packet[2] == 0
	return packet[at], onPID0 == (packet[at] == patTable)
}
