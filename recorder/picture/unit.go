package picture

import (
	"encoding/binary"
	"math/bits"

	"reel/video/fmp4"
)

// role is what a NAL unit means for finding pictures.
type role int

const (
	// roleFollower, such as filler, belongs to the picture before it.
	roleFollower role = iota
	// roleLeader, such as SEI, belongs to the picture after it.
	roleLeader
	roleDelimiter
	roleSlice
	roleVPS
	roleSPS
	rolePPS
	roleInvalid
)

// unitInfo is what the first bytes of a NAL unit tell.
type unitInfo struct {
	role role
	// For slices.
	first, key, intra, bidirectional bool
	// For SEI.
	recoveryPoint bool
	// For a PPS.
	id uint32
}

// syntax is how one codec's NAL units and RTP payloads look (RFC 6184, RFC 7798).
type syntax struct {
	headerSize            int
	aggregation, fragment byte
	unitType              func(firstByte byte) byte
	withType              func(firstByte, unitType byte) byte
	inspect               func(unit []byte) unitInfo
}

var syntaxes = map[fmp4.Codec]*syntax{
	fmp4.H264: {
		headerSize: 1, aggregation: 24, fragment: 28, inspect: inspectH264,
		unitType: func(b byte) byte { return b & 0x1f },
		withType: func(b, unitType byte) byte { return b&0xe0 | unitType&0x1f },
	},
	fmp4.H265: {
		headerSize: 2, aggregation: 48, fragment: 49, inspect: inspectH265,
		unitType: func(b byte) byte { return b >> 1 & 0x3f },
		withType: func(b, unitType byte) byte { return b&0x81 | unitType&0x3f<<1 },
	},
}

func inspectH264(unit []byte) unitInfo {
	const (
		nonIDR, idr, sei, sps, pps, delimiter = 1, 5, 6, 7, 8, 9
		sliceB, sliceI, sliceSI               = 1, 2, 4
		recoveryPointSEI                      = 6
	)
	fields := newGolomb(unit[1:])
	switch unitType := unit[0] & 0x1f; {
	case unitType == 0 || unitType > 23:
		return unitInfo{role: roleInvalid}
	case unitType == nonIDR || unitType == idr:
		firstMacroblock, sliceType := fields.next(), fields.next()%5
		return unitInfo{
			role: roleSlice, first: firstMacroblock == 0, key: unitType == idr,
			intra: sliceType == sliceI || sliceType == sliceSI, bidirectional: sliceType == sliceB,
		}
	case unitType == sei:
		return unitInfo{role: roleLeader, recoveryPoint: hasMessage(unit[1:], recoveryPointSEI)}
	case unitType == sps:
		return unitInfo{role: roleSPS}
	case unitType == pps:
		return unitInfo{role: rolePPS, id: fields.next()}
	case unitType == delimiter:
		return unitInfo{role: roleDelimiter}
	}
	return unitInfo{role: roleFollower}
}

func inspectH265(unit []byte) unitInfo {
	const firstKey, lastKey, vps, sps, pps, delimiter, prefixSEI = 16, 21, 32, 33, 34, 35, 39
	baseLayer := unit[0]&1 == 0 && unit[1]>>3 == 0
	switch unitType := unit[0] >> 1 & 0x3f; {
	case unitType >= 48 || !baseLayer || unit[1]&7 == 0:
		return unitInfo{role: roleInvalid}
	case unitType < vps:
		return unitInfo{role: roleSlice, first: len(unit) > 2 && unit[2]&0x80 != 0, key: unitType >= firstKey && unitType <= lastKey}
	case unitType == vps:
		return unitInfo{role: roleVPS}
	case unitType == sps:
		return unitInfo{role: roleSPS}
	case unitType == pps:
		fields := newGolomb(unit[2:])
		return unitInfo{role: rolePPS, id: fields.next()}
	case unitType == delimiter:
		return unitInfo{role: roleDelimiter}
	case unitType == prefixSEI:
		return unitInfo{role: roleLeader}
	}
	return unitInfo{role: roleFollower}
}

// hasMessage looks through the short messages at the start of an SEI unit.
func hasMessage(messages []byte, messageType byte) bool {
	for len(messages) > 2 && messages[0] != 0xff && messages[1] != 0xff {
		if messages[0] == messageType {
			return true
		}
		messages = messages[min(len(messages), 2+int(messages[1])):]
	}
	return false
}

// golomb reads Exp-Golomb numbers from a unit's first 64 bits, which hold no escapes that matter.
type golomb uint64

func newGolomb(data []byte) golomb {
	var first [8]byte
	copy(first[:], data)
	return golomb(binary.BigEndian.Uint64(first[:]))
}

func (g *golomb) next() uint32 {
	size := 2*min(bits.LeadingZeros64(uint64(*g)), 31) + 1
	value := uint64(*g)>>(64-size) - 1
	*g <<= size
	return uint32(value)
}
