package simulator

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"time"
)

const (
	usualPayload    = 1400
	jumboTCPPayload = 65535 - rtpHeaderSize
	jumboUDPPayload = 65507 - rtpHeaderSize
	// endlessPackets is how many packets of an endless frame take the place of each real frame.
	endlessPackets = 400
)

var endlessData = bytes.Repeat([]byte{0x55}, usualPayload-3)

// packer turns NAL units into RTP packets (RFC 6184, RFC 7798), well or badly.
type packer struct {
	codec      Codec
	track      *track
	batch      *batch
	faults     faults
	random     *rand.Rand
	maxPayload int

	previous    uint32 // the timestamp of the last frame
	hasPrevious bool
	inEndless   bool
}

func newPacker(s *stream, t *track) packer {
	p := packer{
		codec: s.camera.source.traits().codec, track: t, batch: &s.batch,
		faults: s.camera.faults, random: s.session.random, maxPayload: usualPayload,
	}
	if p.faults[oddPacking].is("jumbo") {
		p.maxPayload = jumboTCPPayload
		if s.session.udp != nil {
			p.maxPayload = jumboUDPPayload
		}
	}
	return p
}

// pack adds a frame to the batch, and reports whether all of it is there.
func (p *packer) pack(units [][]byte, f frame, due time.Time) bool {
	timestamp, first := p.track.timestamp(f.captured, due), len(p.batch.packets)
	if !p.hasPrevious {
		p.previous = timestamp
	}
	units = p.packStrays(units)
	p.previous, p.hasPrevious, p.inEndless = timestamp, true, false

	odd, markers := p.faults[oddPacking], p.faults[markerQuirks]
	joined := f.key() && (odd.is("joined") || odd.is("joined-short"))
	firstSlice := slices.IndexFunc(units, p.codec.isSlice)
	switch {
	case joined && odd.is("joined"):
		units = [][]byte{bytes.Join(units, []byte{0, 0, 0, 1})}
	case joined:
		units = [][]byte{bytes.Join(units, []byte{0, 0, 1})}
	case odd.is("aggregated") && firstSlice > 1 && totalSize(units[:firstSlice])+2*firstSlice+2 <= p.maxPayload:
		units = append([][]byte{p.aggregate(units[:firstSlice])}, units[firstSlice:]...)
	}
	for i, unit := range units {
		header := packet{timestamp: timestamp, slice: joined || p.codec.isSlice(unit)}
		header.marker = !markers.is("never") && i == len(units)-1 || markers.is("early") && !header.slice
		p.packUnit(header, unit, f.key() && header.slice && (joined || p.faults[packetLoss].is("key")))
	}
	return p.damage(first, f, due)
}

// packStrays sends the units that marker-quirks sets apart from their frame, and returns the others.
func (p *packer) packStrays(units [][]byte) [][]byte {
	markers := p.faults[markerQuirks]
	if markers.is("sei") {
		p.packAlone(p.codec.vendorSEI(), p.previous)
	}
	for markers.is("params") && p.codec.isParameterSet(units[0]) {
		p.packAlone(units[0], p.previous)
		units = units[1:]
	}
	return units
}

// packAlone sends a NAL unit as if it were a whole frame.
func (p *packer) packAlone(unit []byte, timestamp uint32) {
	p.packUnit(packet{timestamp: timestamp, marker: true}, unit, false)
}

// packUnit sends a NAL unit whole if it fits. With split, it makes three fragments at least.
func (p *packer) packUnit(header packet, unit []byte, split bool) {
	body, size := unit[p.codec.headerSize():], p.maxPayload-p.codec.headerSize()-1
	if split && len(body) >= 3 {
		size = min(size, len(body)/3)
	} else if len(unit) <= p.maxPayload {
		p.track.add(p.batch, header, nil, unit)
		return
	}
	marker := header.marker
	for at := 0; at < len(body); at += size {
		last := at+size >= len(body)
		header.marker = marker && last
		p.packFragment(header, unit, body[at:min(at+size, len(body))], at == 0, last)
	}
}

func (p *packer) packFragment(header packet, unit, part []byte, first, last bool) {
	var flags byte
	if first {
		flags |= 0x80
	}
	if last {
		flags |= 0x40
	}
	if p.codec == H264 {
		p.track.add(p.batch, header, []byte{unit[0]&0xe0 | 28, flags | unit[0]&0x1f}, part)
	} else {
		p.track.add(p.batch, header, []byte{unit[0]&0x81 | 49<<1, unit[1], flags | unit[0]>>1&0x3f}, part)
	}
}

func (p *packer) aggregate(units [][]byte) []byte {
	payload := []byte{0x60 | 24}
	if p.codec == H265 {
		payload = []byte{48 << 1, 1}
	}
	for _, unit := range units {
		payload = append(binary.BigEndian.AppendUint16(payload, uint16(len(unit))), unit...)
	}
	return payload
}

// packEndless continues a frame that never gets a marker or a new timestamp: as one fragmented NAL
// unit, or as one slice after another.
func (p *packer) packEndless(f frame, due time.Time) {
	if !p.inEndless {
		p.previous = p.track.timestamp(f.captured, due)
	}
	unitHeader := []byte{0x41}
	if p.codec == H265 {
		unitHeader = []byte{1 << 1, 1}
	}
	header := packet{timestamp: p.previous, slice: true}
	for range endlessPackets {
		if p.faults[endless].is("slices") {
			p.track.add(p.batch, header, unitHeader, endlessData)
		} else {
			p.packFragment(header, unitHeader, endlessData, !p.inEndless, false)
		}
		p.inEndless = true
	}
}

// damage applies packet-loss to the batch from its packet first on, and reports whether none was lost.
func (p *packer) damage(first int, f frame, due time.Time) bool {
	loss := p.faults[packetLoss]
	if !loss.active(due) {
		return true
	}
	hit := func(span) bool { return 100*p.random.Float64() < loss.knob("percent") }
	packets := p.batch.packets[first:]
	count := len(packets)
	if loss.is("key") && f.key() {
		second := min(slices.IndexFunc(packets, func(s span) bool { return s.slice })+1, count-1)
		packets = slices.Delete(packets, second, second+1)
	}
	if loss.is("random") {
		packets = slices.DeleteFunc(packets, hit)
	}
	if loss.is("frame") && hit(span{}) {
		packets = nil
	}
	for i := 1; i < len(packets) && loss.is("reorder"); i++ {
		if hit(packets[i]) {
			packets[i-1], packets[i] = packets[i], packets[i-1]
		}
	}
	p.batch.packets, p.batch.edited = p.batch.packets[:first+len(packets)], true
	return len(packets) == count
}
