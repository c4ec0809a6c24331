package simulator

import (
	"crypto/sha256"

	"reel/video/synth"
)

// Codec is a video coding format, by its name in SDP.
type Codec string

const (
	H264 Codec = "H264"
	H265 Codec = "H265"
)

// role is what a NAL unit is for, in terms common to both codecs.
type role int

const (
	roleOther role = iota
	roleSlice
	roleVPS
	roleSPS
	rolePPS
	roleDelimiter
)

var (
	h264Roles = [32]role{1: roleSlice, 2: roleSlice, 3: roleSlice, 4: roleSlice, 5: roleSlice, 7: roleSPS, 8: rolePPS, 9: roleDelimiter}
	h265Roles = [32]role{roleVPS, roleSPS, rolePPS, roleDelimiter} // from type 32
)

func (c Codec) role(unit []byte) role {
	switch {
	case len(unit) < c.headerSize():
		return roleOther
	case c == H264:
		return h264Roles[unit[0]&0x1f]
	case unit[0]&0x40 == 0:
		return roleSlice
	}
	return h265Roles[unit[0]>>1&0x1f]
}

func (c Codec) isSlice(unit []byte) bool { return c.role(unit) == roleSlice }

func (c Codec) isParameterSet(unit []byte) bool {
	r := c.role(unit)
	return r == roleVPS || r == roleSPS || r == rolePPS
}

func (c Codec) headerSize() int {
	if c == H264 {
		return 1
	}
	return 2
}

// HashPicture is the SHA-256 of a frame's slice NAL units, joined. Parameter sets, SEI and filler,
// which a recorder may add or drop, are left out.
func (c Codec) HashPicture(nalUnits [][]byte) [sha256.Size]byte {
	h := sha256.New()
	for _, unit := range nalUnits {
		if c.isSlice(unit) {
			h.Write(unit)
		}
	}
	return [sha256.Size]byte(h.Sum(nil))
}

func (c Codec) appendStamp(buf []byte, stamp synth.Stamp) []byte {
	if c == H264 {
		return stamp.AppendH264(buf)
	}
	return stamp.AppendH265(buf)
}

func (c Codec) filler(size int) []byte {
	if c == H264 {
		return synth.AppendFiller(nil, size)
	}
	unit := synth.AppendFiller([]byte{38 << 1}, size-1)
	unit[1] = 1
	return unit
}

// vendorSEI is user data of the kind that cameras send for their own analytics.
func (c Codec) vendorSEI() []byte {
	const message = "\x05\x14" + "reel.vendor.data" + "idle\x80"
	if c == H264 {
		return []byte("\x06" + message)
	}
	return []byte("\x4e\x01" + message)
}

func totalSize(units [][]byte) int {
	size := 0
	for _, unit := range units {
		size += len(unit)
	}
	return size
}
