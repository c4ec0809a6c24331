// Package picture assembles H.264 and H.265 pictures from RTP. It trusts little:
// boundaries come from timestamps, slice headers and the marker bit together, and
// a picture is passed on as good only if it is whole and can be decoded.
package picture

import (
	"encoding/binary"
	"sync"

	"reel/video/fmp4"
)

// MaxSize bounds a picture, and leaves room in its frame for headers and audio.
const MaxSize = 7 << 20

// Loss is why a picture cannot be recorded.
type Loss string

// The reasons that the Assembler gives.
const (
	PacketLoss      Loss = "packet loss"
	Malformed       Loss = "malformed packets"
	TooLarge        Loss = "over 7 MiB"
	NoParameterSets Loss = "no usable parameter sets"
	// BeforeKeyFrame pictures precede the first key frame of a connection.
	BeforeKeyFrame Loss = "before the first key frame"
)

// Picture is one access unit.
type Picture struct {
	Timestamp uint32
	// Loss is empty for a good picture. A lost one has only its Timestamp and MayReorder.
	Loss Loss
	// AfterLoss is, for the key frame that ends a loss, what that loss was.
	AfterLoss Loss
	Key       bool
	// MayReorder says that a timestamp behind an earlier picture's is no fault.
	MayReorder bool
	Format     *Format
	// WithSets asks for the format's sets in front of Data: the picture is a key frame, or they have changed.
	WithSets bool
	// Data is the NAL units, each behind its length, less parameter sets and delimiters.
	Data []byte
}

// progress is the picture under construction.
type progress struct {
	Picture
	// open is set once there is a slice, or a trace of one.
	open, predicted, marked bool
	// hints came before its first slice.
	hints
}

// hints are what the units before a slice say of it.
type hints struct{ recoveryPoint, sequenceStart bool }

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// Assembler turns one track's packets into pictures. Once warm, it allocates nothing.
type Assembler struct {
	emit   func(*Picture)
	syntax *syntax
	sets   parameterSets

	started      bool
	ssrc         uint32
	nextSequence uint16
	lateInARow   int
	timestamp    uint32

	data, packed []byte
	// borrowed is where data came from. Between pictures a camera holds no buffer.
	borrowed *[]byte
	// unitStart is where the unfinished NAL unit starts in data, or negative.
	unitStart int
	picture   progress
	// data[pictureEnd:] and upcoming follow the latest slice. The next slice shows whose they are.
	pictureEnd int
	upcoming   hints
	// Once a picture has come whole, other payload types are known to be something else.
	payloadType uint8
	typeKnown   bool

	// awaitingKey is why pictures cannot be decoded until the next key frame.
	awaitingKey Loss
	lastFormat  *Format
	// The marker bit saves waiting for the next picture, once it has proved to end one.
	markerProved, markerRefuted bool
	endedByMarker               bool
	packsUnits                  bool
}

// NewAssembler passes pictures to emit, which must not keep them. Parameters are the SDP's fmtp.
func NewAssembler(codec fmp4.Codec, parameters map[string]string, emit func(*Picture)) *Assembler {
	a := &Assembler{emit: emit, syntax: syntaxes[codec], unitStart: -1, awaitingKey: BeforeKeyFrame}
	a.sets = parameterSets{codec: codec, ppsOutdated: true}
	a.sets.addFromSDP(parameters)
	return a
}

// takeUnit deals with the NAL unit that lies last in data.
func (a *Assembler) takeUnit(info unitInfo, start int) {
	size := len(a.data) - start
	binary.BigEndian.PutUint32(a.data[start:], uint32(size-lengthSize))
	if a.picture.open && a.startsPicture(info) {
		start -= a.pictureEnd
		a.finish()
	}
	switch info.role {
	case roleSlice:
		a.takeSlice(info)
	case roleLeader:
		a.upcoming.recoveryPoint = a.upcoming.recoveryPoint || info.recoveryPoint
	case roleVPS, roleSPS, rolePPS:
		// A camera that repeats its SPS before an intra picture means it as a starting point.
		a.upcoming.sequenceStart = a.upcoming.sequenceStart || info.role == roleSPS
		// A set that cannot be read stays where it is, as a decoder may do better.
		if a.sets.add(info, a.data[start+lengthSize:]) {
			a.data = a.data[:start]
		}
	case roleFollower:
		if a.picture.open && a.pictureEnd == start {
			a.pictureEnd = len(a.data)
		} else {
			a.data = a.data[:start]
		}
	default:
		a.data = a.data[:start]
	}
}

func (a *Assembler) startsPicture(info unitInfo) bool {
	if info.role == roleSlice {
		// The second field of an interlaced frame shares its sample.
		return info.first && !a.sets.sequence.interlaced
	}
	// SEI and parameter sets may also stand between two slices of one picture.
	return info.role == roleDelimiter
}

func (a *Assembler) takeSlice(info unitInfo) {
	p := &a.picture
	if !info.first && (p.marked || !p.open && a.endedByMarker && a.timestamp == p.Timestamp) {
		a.markerRefuted = true
	}
	if !p.open && info.first {
		p.Loss = "" // what was lost came before this picture
	} else if !p.open && p.Loss == "" {
		a.damage(PacketLoss)
	}
	if !p.open {
		p.Key, p.predicted, p.hints = info.key, !info.intra, a.upcoming
	} else if !info.first {
		p.predicted = p.predicted || !info.intra
	}
	p.MayReorder, p.marked = p.MayReorder || info.bidirectional || a.sets.sequence.Reorder > 0, false
	p.Format, a.pictureEnd, a.upcoming = a.sets.current(), len(a.data), hints{}
	a.openPicture()
}

func (a *Assembler) openPicture() {
	a.picture.open, a.picture.Timestamp = true, a.timestamp
}

func (a *Assembler) marker() {
	if !a.picture.open || a.unitStart >= 0 {
		return
	}
	if a.picture.marked = true; a.markerProved && !a.markerRefuted && !a.sets.sequence.interlaced {
		a.finish()
		a.endedByMarker = true
	}
}

// damage spoils the picture under construction, and all until the next key frame.
func (a *Assembler) damage(loss Loss) {
	if a.unitStart >= 0 {
		a.openPicture()
	}
	if a.picture.Loss == "" {
		a.picture.Loss = loss
	}
	a.awaitingKey, a.unitStart, a.data, a.pictureEnd = a.picture.Loss, -1, a.data[:0], 0
}

// finish passes the picture on, and keeps the units that follow it.
func (a *Assembler) finish() {
	p := &a.picture
	a.markerProved, a.endedByMarker = a.markerProved || p.marked && p.Loss == "", false
	// With intra refresh, a recovery point on a predicted picture is the only start there is.
	p.Key = p.Key || p.recoveryPoint || p.sequenceStart && !p.predicted
	p.Data, p.MayReorder = a.data[:a.pictureEnd], p.MayReorder || p.Loss != ""
	switch {
	case p.Loss != "":
	case p.Key && p.Format == nil:
		p.Loss, a.awaitingKey = NoParameterSets, NoParameterSets
	case p.Key:
		p.AfterLoss, a.awaitingKey, a.typeKnown = a.awaitingKey, "", true
	default:
		p.Loss = a.awaitingKey
	}
	p.WithSets, a.lastFormat = p.Key || p.Format != a.lastFormat, p.Format
	a.emit(&p.Picture)

	a.data, a.pictureEnd = append(a.data[:0], a.data[a.pictureEnd:]...), 0
	if len(a.data) == 0 && a.borrowed != nil {
		*a.borrowed = a.data
		buffers.Put(a.borrowed)
		a.data, a.borrowed = nil, nil
	}
	*p = progress{Picture: Picture{Timestamp: p.Timestamp}}
}

// Close passes on a last picture, if its marker bit says that it is whole.
func (a *Assembler) Close() {
	if a.picture.open && a.picture.marked && !a.markerRefuted && a.unitStart < 0 {
		a.finish()
	}
}
