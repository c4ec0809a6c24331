package picture

import (
	"bytes"
	"encoding/binary"
	"iter"

	"reel/recorder/rtpread"
)

const (
	lengthSize    = 4
	fragmentStart = 0x80
	fragmentEnd   = 0x40
)

var startCode = []byte{0, 0, 1}

// Push takes the next packet, and does not keep it.
func (a *Assembler) Push(packet *rtpread.Packet) {
	foreign := a.typeKnown && packet.PayloadType != a.payloadType
	if foreign && packet.SSRC != a.ssrc || !a.inSequence(packet) || foreign {
		return
	}
	if a.picture.open && packet.Timestamp != a.picture.Timestamp {
		a.abandonFragment()
		a.finish()
	}
	a.timestamp, a.payloadType = packet.Timestamp, packet.PayloadType
	payload, size := packet.Payload, a.syntax.headerSize
	switch {
	case len(payload) <= size:
	case a.syntax.unitType(payload[0]) == a.syntax.fragment:
		a.pushFragment(payload)
	case a.syntax.unitType(payload[0]) == a.syntax.aggregation:
		a.abandonFragment()
		a.pushAggregate(payload[size:])
	default:
		a.abandonFragment()
		a.pushUnit(payload)
	}
	if packet.Marker {
		a.marker()
	}
}

// inSequence notes lost packets, and reports false for one that is repeated or late.
func (a *Assembler) inSequence(packet *rtpread.Packet) bool {
	const lateWindow = 100
	skipped := int(int16(packet.Sequence - a.nextSequence))
	// A new source may number its packets afresh.
	renumbered := !a.started || packet.SSRC != a.ssrc && (skipped < 0 || skipped > lateWindow)
	if !renumbered && skipped < 0 && skipped > -lateWindow && a.lateInARow < lateWindow/10 {
		a.lateInARow++
		return false
	}
	if !renumbered && skipped != 0 {
		a.damage(PacketLoss)
	}
	a.started, a.ssrc, a.nextSequence, a.lateInARow = true, packet.SSRC, packet.Sequence+1, 0
	return true
}

func (a *Assembler) pushAggregate(units []byte) {
	for len(units) >= 2 {
		size := int(binary.BigEndian.Uint16(units))
		if units = units[2:]; size > len(units) {
			a.damage(Malformed)
			return
		}
		a.pushUnit(units[:size])
		units = units[size:]
	}
}

func (a *Assembler) pushUnit(unit []byte) {
	if a.beginUnit(); a.extendUnit(unit) {
		a.endUnit()
	}
}

func (a *Assembler) pushFragment(payload []byte) {
	size := a.syntax.headerSize
	flags := payload[size]
	if flags&fragmentStart != 0 {
		a.abandonFragment()
		a.beginUnit()
		a.data = append(append(a.data, a.syntax.withType(payload[0], flags)), payload[1:size]...)
	} else if a.unitStart < 0 {
		// The start is missing, so this is a picture of which only the time is known.
		a.damage(PacketLoss)
		a.openPicture()
		return
	}
	if a.extendUnit(payload[size+1:]) && flags&fragmentEnd != 0 {
		a.endUnit()
	}
}

func (a *Assembler) beginUnit() {
	if a.data == nil {
		a.borrowed = buffers.Get().(*[]byte)
		a.data = *a.borrowed
	}
	a.unitStart = len(a.data)
	a.data = append(a.data, 0, 0, 0, 0)
}

func (a *Assembler) extendUnit(piece []byte) bool {
	if len(a.data)+len(piece) > MaxSize {
		a.damage(TooLarge)
		a.openPicture()
		return false
	}
	a.data = append(a.data, piece...)
	return true
}

func (a *Assembler) abandonFragment() {
	if a.unitStart >= 0 {
		a.damage(Malformed)
	}
}

// endUnit splits the unit if a camera has packed several into it behind start
// codes. Searching every slice would be a tenth of the recorder's work, so that
// is done only for key frames, and for cameras that were caught at it.
func (a *Assembler) endUnit() {
	start := a.unitStart
	unit := a.data[start+lengthSize:]
	if a.unitStart = -1; len(unit) <= a.syntax.headerSize {
		a.data = a.data[:start]
		return
	}
	info := a.syntax.inspect(unit)
	suspect := a.packsUnits || info.key || info.role != roleSlice && info.role != roleFollower
	if !suspect || !bytes.Contains(unit, startCode) {
		a.takeUnit(info, start)
		return
	}
	a.packsUnits, a.packed, a.data = true, append(a.packed[:0], unit...), a.data[:start]
	for unit := range unitsIn(a.packed) {
		if start = len(a.data); len(unit) > a.syntax.headerSize {
			a.data = append(append(a.data, 0, 0, 0, 0), unit...)
			a.takeUnit(a.syntax.inspect(unit), start)
		}
	}
}

// unitsIn yields what lies between start codes of three or four bytes.
func unitsIn(packed []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for more := true; more; {
			var unit []byte
			unit, packed, more = bytes.Cut(packed, startCode)
			if !yield(bytes.TrimRight(unit, "\x00")) {
				return
			}
		}
	}
}
