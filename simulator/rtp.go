package simulator

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"time"
)

const (
	interleavedHeaderSize = 4
	rtpHeaderSize         = 12
	// maxKeptBuffer is the largest buffer that a session holds on to after an outsize frame.
	maxKeptBuffer = 4 << 20
)

// batch is the packets of one write, framed for TCP (RFC 2326, section 10.12).
type batch struct {
	data    []byte
	packets []span
	// edited says that packets no longer lists all of data, in order.
	edited bool
	spare  []byte
}

type span struct {
	start, end int
	slice      bool // carries picture data
}

func (b *batch) reset() {
	if cap(b.data) > maxKeptBuffer {
		*b = batch{}
	}
	b.data, b.packets, b.edited = b.data[:0], b.packets[:0], false
}

func (b *batch) add(channel int, slice bool, parts ...[]byte) {
	start := len(b.data)
	b.data = binary.BigEndian.AppendUint16(append(b.data, '$', byte(channel)), uint16(totalSize(parts)))
	for _, part := range parts {
		b.data = append(b.data, part...)
	}
	b.packets = append(b.packets, span{start, len(b.data), slice})
}

func (b *batch) bytes() []byte {
	if !b.edited {
		return b.data
	}
	b.spare = b.spare[:0]
	for _, p := range b.packets {
		b.spare = append(b.spare, b.data[p.start:p.end]...)
	}
	return b.spare
}

// track is the sending side of one RTP stream (RFC 3550).
type track struct {
	url         string
	channels    [2]int // RTP, RTCP
	payloadType byte

	ssrc            uint32
	sequence        uint16
	packets, octets uint32

	// The RTP clock reads base at epoch.
	base      uint32
	epoch     time.Time
	clockRate float64 // ticks in a true second
	jump      *fault
}

func (t *track) rebase(random *rand.Rand) {
	t.sequence, t.base = uint16(random.Uint32()), random.Uint32()
}

func (t *track) ticks(d time.Duration) uint32 {
	return uint32(int64(math.Round(d.Seconds() * t.clockRate)))
}

// timestamp is the RTP time of something captured at one time and sent at another. Jumps go by the
// latter, so that reordered frames do not cross one twice.
func (t *track) timestamp(captured, sent time.Time) uint32 {
	timestamp := t.base + t.ticks(captured.Sub(t.epoch))
	if strikes := t.jump.strikes(sent); strikes > 0 {
		timestamp += uint32(strikes) * t.ticks(t.jump.duration("by"))
	}
	return timestamp
}

// packet describes the next RTP packet, apart from its payload.
type packet struct {
	timestamp     uint32
	marker, slice bool
}

func (t *track) add(b *batch, p packet, prefix, payload []byte) {
	header := [rtpHeaderSize]byte{0x80, t.payloadType}
	if p.marker {
		header[1] |= 0x80
	}
	binary.BigEndian.PutUint16(header[2:], t.sequence)
	binary.BigEndian.PutUint32(header[4:], p.timestamp)
	binary.BigEndian.PutUint32(header[8:], t.ssrc)
	b.add(t.channels[0], p.slice, header[:], prefix, payload)
	t.sequence++
	t.packets++
	t.octets += uint32(len(prefix) + len(payload))
}
