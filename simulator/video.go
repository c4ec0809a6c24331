package simulator

import (
	"bytes"
	"slices"
	"time"
)

// jumboPadding gives even a small key frame enough bytes to fill the largest packets.
const jumboPadding = 150_000

// videoSender decides which frames a session gets, and keeps the ledger of them.
type videoSender struct {
	stream  *stream
	faults  faults
	encoder encoder
	packer  packer
	next    int64 // index

	awaitingKey bool
	// intactFrom is the number of the key frame since which nothing was lost, or -1.
	intactFrom int64
	// announced holds the SDP's parameter sets, until the stream's differ from them.
	announced                [][]byte
	ssrcStrikes, hugeStrikes int64

	units    [][]byte
	entry    SentFrame
	hasEntry bool
}

func newVideoSender(s *stream, t *track, first int64, announced [][]byte) *videoSender {
	faults := s.camera.faults
	return &videoSender{
		stream: s, faults: faults, encoder: s.camera.source.newEncoder(), packer: newPacker(s, t),
		next: first, intactFrom: -1, announced: announced,
		ssrcStrikes: faults[ssrcChange].strikes(s.started), hugeStrikes: faults[huge].strikes(s.started),
	}
}

func (v *videoSender) due() time.Time { return v.stream.timeline.due(v.next) }

func (v *videoSender) skipTo(at time.Time) {
	v.next = v.stream.timeline.nextIndex(at)
	v.packer.track.sequence++ // lets the client see that something is missing
	v.interrupt()
}

func (v *videoSender) interrupt() { v.awaitingKey, v.intactFrom = true, -1 }

func (v *videoSender) produce(due time.Time) {
	f := v.stream.camera.source.plan(v.next, &v.stream.timeline)
	v.next++
	if v.withhold(f, due) {
		v.interrupt()
		return
	}
	if v.awaitingKey && !f.key() {
		return
	}
	v.awaitingKey = false
	v.changeSSRC(f, due)
	units := v.assemble(f, due)
	whole := v.packer.pack(units, f, due)
	switch {
	case !whole:
		v.intactFrom = -1
	case f.key() && v.intactFrom < 0:
		v.intactFrom = f.number
	}
	v.hasEntry, v.entry = true, SentFrame{
		Session: v.stream.session.ordinal, Number: uint32(f.number), Captured: f.captured, Key: f.key(), Whole: whole,
		// In an open GOP, frames shown before the first key frame refer to ones before it.
		Decodable: v.intactFrom >= 0 && f.number >= v.intactFrom, Size: totalSize(units),
	}
	if v.stream.camera.ledger.limit > 0 {
		v.entry.Hash = v.packer.codec.HashPicture(units)
	}
}

func (v *videoSender) sent(at time.Time) {
	if v.hasEntry {
		v.hasEntry, v.entry.Sent = false, at
		v.stream.camera.ledger.addFrame(v.entry)
	}
}

// withhold reports whether a fault keeps the frame back, and sends whatever the fault puts in its place.
func (v *videoSender) withhold(f frame, due time.Time) bool {
	if a := v.faults[audioAbsent]; a.is("early") && a.strikes(due) == 0 {
		return true
	}
	if s := v.faults[stall]; s.is("stuck") {
		if s.strikes(due) > s.strikes(v.stream.started) {
			return true
		}
	} else if s.active(due) {
		if s.is("no-pictures") && !s.is("silent") {
			v.packer.packAlone(v.packer.codec.vendorSEI(), v.packer.track.timestamp(f.captured, due))
		}
		return true
	}
	if e := v.faults[endless]; (e.is("frame") || e.is("slices")) && e.active(due) {
		v.packer.packEndless(f, due)
		return true
	}
	return false
}

func (v *videoSender) changeSSRC(f frame, due time.Time) {
	change, t, random := v.faults[ssrcChange], v.packer.track, v.stream.session.random
	strikes := change.strikes(due)
	changes := strikes > v.ssrcStrikes
	if change.is("key") {
		changes = f.key()
	}
	if v.ssrcStrikes = strikes; !changes {
		return
	}
	t.ssrc, t.packets, t.octets = random.Uint32(), 0, 0
	if change.is("rebase") {
		t.rebase(random)
	}
}

// assemble lists the frame's NAL units.
func (v *videoSender) assemble(f frame, due time.Time) [][]byte {
	parameterSets, units := v.encoder.encode(f)
	clear(v.units)
	v.units = v.units[:0]
	if f.key() && !slices.EqualFunc(parameterSets, v.announced, bytes.Equal) {
		v.announced = nil
	}
	if f.key() && (v.announced == nil || !v.faults[sdpParams].is("sdp-only")) {
		v.units = append(v.units, parameterSets...)
	}
	v.units = append(v.units, units...)
	if padding := v.padding(f, due); padding > 0 {
		v.units = append(v.units, v.packer.codec.filler(padding))
	}
	return v.units
}

func (v *videoSender) padding(f frame, due time.Time) int {
	if h := v.faults[huge]; h.is("frame") && h.strikes(due) > v.hugeStrikes {
		v.hugeStrikes = h.strikes(due)
		return int(h.knob("bytes"))
	}
	switch odd := v.faults[oddPacking]; {
	case f.key() && odd.is("large"):
		return int(odd.knob("bytes"))
	case f.key() && odd.is("jumbo"):
		return jumboPadding
	}
	return 0
}
