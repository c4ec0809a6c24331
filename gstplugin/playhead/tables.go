package playhead

import (
	"context"
	"encoding/binary"
	"slices"
	"time"

	"reel/video"
)

// MPEG-TS, as ISO/IEC 13818-1 has it.
const (
	packetSize   = 188
	syncByte     = 0x47
	pidMask      = 0x1fff
	unitStart    = 0x4000
	hasExtension = 0x20
	// tablesWithin is twice the longest time that DVB allows between program tables.
	tablesWithin = time.Second
	// maxLookahead bounds the search where frames have no times.
	maxLookahead = 16 << 20
)

// ProgramTables returns what a demuxer needs in front of an MPEG-TS key frame: a
// copy of the next stored PAT and PMT. Muxers repeat them by the clock rather
// than at key frames, and a demuxer drops all that precedes them. It returns nil
// for any other payload, and if none are stored yet.
func (p *Playhead) ProgramTables(ctx context.Context, key video.Frame) []byte {
	if len(key.Payload) == 0 || len(key.Payload)%packetSize != 0 || key.Payload[0] != syncByte {
		return nil
	}
	info, err := p.reader.Info(ctx)
	if err != nil {
		return nil // the next read reports it
	}
	frames := p.reader.Frames(key.Offset, min(info.Tail, key.Offset+maxLookahead))
	defer frames.Close()
	var tables programTables
	for {
		frame, err := frames.Next(ctx)
		if err != nil || key.Time != 0 && frame.Time.Sub(key.Time) > tablesWithin {
			return nil
		}
		for packet := range slices.Chunk(frame.Payload, packetSize) {
			if tables.add(packet) {
				return tables.packets
			}
		}
	}
}

type programTables struct {
	packets []byte
	// wanted is the PID of the next table: 0 for the PAT, then the first program's.
	wanted uint16
}

// add reports whether the packet completes the tables.
func (t *programTables) add(packet []byte) bool {
	if len(packet) != packetSize || packet[0] != syncByte || binary.BigEndian.Uint16(packet[1:])&(unitStart|pidMask) != unitStart|t.wanted {
		return false
	}
	if t.wanted != 0 {
		t.packets = append(t.packets, packet...)
		return true
	}
	at := 4
	if packet[3]&hasExtension != 0 {
		at += 1 + int(packet[at])
	}
	if at >= packetSize {
		return false
	}
	// After the pointer come 8 bytes of section header, then pairs of program number and PID.
	for at += 1 + int(packet[at]) + 8; at+4 <= packetSize && t.wanted == 0; at += 4 {
		if binary.BigEndian.Uint16(packet[at:]) != 0 {
			t.packets, t.wanted = slices.Clone(packet), binary.BigEndian.Uint16(packet[at+2:])&pidMask
		}
	}
	return false
}
