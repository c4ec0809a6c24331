package fmp4

import (
	"encoding/binary"
	"fmt"
)

// maxSamples bounds the samples in one payload.
const maxSamples = 1 << 16

// Located is a sample that was found in a payload.
type Located struct {
	Sample
	TrackID uint32
	// DecodeTime is negative if the fragment does not state one.
	DecodeTime int64
	// Position is where the sample's bytes start in the payload.
	Position int

	durationAt int // where the payload holds this sample's own duration, or 0
	timeAt     int // where it holds the 64-bit decode time that starts with this sample, or 0
}

// SetDecodeTime moves a track's first sample in a fragment, and so those after it there, if the time has 64 bits.
func (s *Located) SetDecodeTime(payload []byte, time int64) {
	if s.timeAt != 0 {
		s.DecodeTime = time
		binary.BigEndian.PutUint64(payload[s.timeAt:], uint64(time))
	}
}

// SetDuration corrects the sample's duration in its payload, if it has a field of its own there.
func (s *Located) SetDuration(payload []byte, duration uint32) {
	if s.durationAt != 0 {
		binary.BigEndian.PutUint32(payload[s.durationAt:], duration)
	}
}

// AppendSamples appends the samples of every fragment in payload. Init supplies
// the tracks' defaults, and may be nil if only times and order matter.
func AppendSamples(to []Located, payload []byte, init *Init) ([]Located, error) {
	p := parser{payload: payload, init: init, samples: to, limit: len(to) + maxSamples}
	for at := 0; at < len(payload) && !p.failed; {
		b := p.box(at, len(payload))
		if at = b.end; b.is("moof") {
			p.moof(b)
		}
	}
	if p.failed {
		return to, fmt.Errorf("%w: a fragment's boxes or samples do not fit its bytes", ErrMalformed)
	}
	return p.samples, nil
}

// parser remembers its first failure, so that the boxes read as they are specified.
type parser struct {
	payload []byte
	init    *Init
	samples []Located
	limit   int
	failed  bool

	at, end int // the fields of the current box
	// next is the following sample, as far as defaults and earlier ones decide it.
	next         Located
	base         int
	defaultFlags uint32
}

func (p *parser) box(at, end int) box {
	b, ok := boxAt(p.payload[:end], at)
	p.failed = p.failed || !ok
	p.at, p.end = b.body, b.end
	return b
}

func (p *parser) word() uint32 {
	if p.at += 4; p.at > p.end {
		p.failed = true
		return 0
	}
	return binary.BigEndian.Uint32(p.payload[p.at-4:])
}

func (p *parser) wordIf(flags, flag, otherwise uint32) uint32 {
	if flags&flag != 0 {
		return p.word()
	}
	return otherwise
}

func (p *parser) moof(moof box) {
	p.next.Position = moof.start
	for at := moof.body; at < moof.end && !p.failed; {
		traf := p.box(at, moof.end)
		if at = traf.end; !traf.is("traf") {
			continue
		}
		for inner := traf.body; inner < traf.end && !p.failed; {
			b := p.box(inner, traf.end)
			switch inner = b.end; {
			case b.is("tfhd"):
				p.tfhd(moof.start)
			case b.is("tfdt"):
				p.tfdt()
			case b.is("trun"):
				p.trun()
			}
		}
	}
}

func (p *parser) tfhd(moofStart int) {
	flags, id := p.word(), p.word()
	// An explicit base counts from the start of a file that a frame is no longer
	// part of. Muxers that write one point it at the moof.
	if p.base = p.next.Position; flags&(tfhdBaseIsMoof|tfhdBaseOffset) != 0 {
		p.base = moofStart
	}
	p.wordIf(flags, tfhdBaseOffset, 0)
	p.wordIf(flags, tfhdBaseOffset, 0)
	p.wordIf(flags, tfhdDescription, 0)
	var defaults sampleDefaults
	if track := p.init.Track(id); track != nil {
		defaults = track.defaults
	}
	p.next = Located{TrackID: id, DecodeTime: -1, Position: p.base}
	p.next.Duration = p.wordIf(flags, tfhdDuration, defaults.duration)
	p.next.Size = p.wordIf(flags, tfhdSize, defaults.size)
	p.defaultFlags = p.wordIf(flags, tfhdFlags, defaults.flags)
}

func (p *parser) tfdt() {
	version := p.word() >> fullBoxVersionShift
	if p.next.DecodeTime = int64(p.word()); version == 1 {
		p.next.DecodeTime = p.next.DecodeTime<<32 | int64(p.word())
		p.next.timeAt = p.at - 8
	}
}

func (p *parser) trun() {
	flags, count := p.word(), p.word()
	if flags&trunDataOffset != 0 {
		p.next.Position = p.base + int(int32(p.word()))
	}
	sampleFlags := p.wordIf(flags, trunFirstFlags, p.defaultFlags)
	for ; count > 0 && !p.failed; count-- {
		sample := p.next
		if flags&trunDuration != 0 {
			sample.durationAt = p.at
		}
		sample.Duration = p.wordIf(flags, trunDuration, sample.Duration)
		sample.Size = p.wordIf(flags, trunSize, sample.Size)
		sample.Key = p.wordIf(flags, trunFlags, sampleFlags)&sampleIsNotSync == 0
		sample.CompositionOffset = int32(p.wordIf(flags, trunComposition, 0))
		p.samples, sampleFlags, p.next.timeAt = append(p.samples, sample), p.defaultFlags, 0

		if p.next.Position += int(sample.Size); p.next.DecodeTime >= 0 {
			p.next.DecodeTime += int64(sample.Duration)
		}
		p.failed = p.failed || sample.Position < 0 || p.next.Position > len(p.payload) || len(p.samples) > p.limit
	}
}
