// Package fmp4 writes and reads the fragmented MP4 inside frames. mp4ff handles
// the rare and intricate init segment. Fragments, which come thirty times a
// second from every camera, are written and parsed here without allocating.
package fmp4

import (
	"encoding/binary"
	"errors"
)

// ErrMalformed is wrapped by every error about bad MP4.
var ErrMalformed = errors.New("malformed MP4")

// box locates one box inside a payload.
type box struct {
	kind             [4]byte
	start, body, end int
}

func (b box) is(kind string) bool { return string(b.kind[:]) == kind }

// boxAt reads the box that starts at start, and reports whether it lies whole inside data.
func boxAt(data []byte, start int) (box, bool) {
	rest := data[start:]
	if len(rest) < 8 {
		return box{}, false
	}
	size, header := uint64(binary.BigEndian.Uint32(rest)), 8
	if size == 1 && len(rest) >= 16 {
		size, header = binary.BigEndian.Uint64(rest[8:]), 16
	}
	if size < uint64(header) || size > uint64(len(rest)) {
		return box{}, false
	}
	return box{kind: [4]byte(rest[4:]), start: start, body: start + header, end: start + int(size)}, true
}

// Whole reports whether payload consists of whole boxes.
func Whole(payload []byte) bool {
	for at := 0; at < len(payload); {
		b, ok := boxAt(payload, at)
		if !ok {
			return false
		}
		at = b.end
	}
	return true
}

// SplitInit separates a leading ftyp and moov from the media that follows.
// If there is no whole moov in front, init is empty.
func SplitInit(payload []byte) (init, media []byte) {
	for at := 0; ; {
		b, ok := boxAt(payload, at)
		if !ok || b.is("moof") || b.is("mdat") {
			return nil, payload
		}
		if at = b.end; b.is("moov") {
			return payload[:at], payload[at:]
		}
	}
}

// Sample is one picture or one audio packet. Times are in its track's timescale.
type Sample struct {
	Duration, Size uint32
	// CompositionOffset is the presentation time less the decode time.
	CompositionOffset int32
	Key               bool
}

// The flags of tfhd and trun, and of a sample (ISO/IEC 14496-12, 8.8).
const (
	tfhdBaseOffset      = 0x000001
	tfhdDescription     = 0x000002
	tfhdDuration        = 0x000008
	tfhdSize            = 0x000010
	tfhdFlags           = 0x000020
	tfhdBaseIsMoof      = 0x020000
	trunDataOffset      = 0x000001
	trunFirstFlags      = 0x000004
	trunDuration        = 0x000100
	trunSize            = 0x000200
	trunFlags           = 0x000400
	trunComposition     = 0x000800
	sampleIsNotSync     = 0x00010000
	sampleDependent     = 0x01000000
	sampleIndependent   = 0x02000000
	fullBoxVersionShift = 24
)
