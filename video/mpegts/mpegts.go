// Package mpegts reads the packets of an MPEG transport stream (ISO/IEC 13818-1), which other tools record.
package mpegts

import (
	"encoding/binary"
	"slices"
)

// PacketSize is that of every packet.
const PacketSize = 188

const (
	syncByte = 0x47
	pidMask  = 0x1fff
)

// Begins reports whether some bytes start with packets.
func Begins(start []byte) bool {
	return len(start) >= PacketSize && start[0] == syncByte && (len(start) == PacketSize || start[PacketSize] == syncByte)
}

// Whole reports whether a payload is packets, and nothing more.
func Whole(payload []byte) bool { return len(payload)%PacketSize == 0 && Begins(payload) }

// Packet is one packet's header, and what it carries.
type Packet struct {
	PID uint16
	// Starts says that a table or a PES packet starts in Data.
	Starts bool
	Data   []byte
}

// Parse takes exactly one packet.
func Parse(packet []byte) (p Packet, ok bool) {
	const unitStart, hasAdaptation = 0x40, 0x20
	if len(packet) != PacketSize || packet[0] != syncByte {
		return p, false
	}
	at := 4
	if packet[3]&hasAdaptation != 0 {
		at += 1 + int(packet[at])
	}
	if at > PacketSize {
		return p, false
	}
	return Packet{PID: binary.BigEndian.Uint16(packet[1:]) & pidMask, Starts: packet[1]&unitStart != 0, Data: packet[at:]}, true
}

// Tables picks the first PAT, and its first program's PMT, out of a stream.
type Tables struct {
	// Packets are copies of those found so far.
	Packets []byte
	// wanted is the PID of the next table: 0 for the PAT, then the program's.
	wanted uint16
}

// Add reports whether the packet completes the tables.
func (t *Tables) Add(packet []byte) bool {
	p, ok := Parse(packet)
	if !ok || !p.Starts || p.PID != t.wanted || len(p.Data) == 0 {
		return false
	}
	if t.wanted != 0 {
		t.Packets = append(t.Packets, packet...)
		return true
	}
	// After the pointer come 8 bytes of section header, then pairs of program number and PID.
	for at := 1 + int(p.Data[0]) + 8; at+4 <= len(p.Data) && t.wanted == 0; at += 4 {
		if binary.BigEndian.Uint16(p.Data[at:]) != 0 {
			t.Packets, t.wanted = slices.Clone(packet), binary.BigEndian.Uint16(p.Data[at+2:])&pidMask
		}
	}
	return false
}
