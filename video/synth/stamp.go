package synth

import (
	"bytes"
	"encoding/binary"
	"time"
)

// Stamp identifies a frame without decoding it. It travels in a user-data SEI before the slice.
type Stamp struct {
	Number   uint32
	Captured time.Time
}

const (
	h264SEIHeader = "\x06"
	h265SEIHeader = "\x4e\x01"
	// The message type (unregistered user data), its length, and the 16 bytes that name it as ours.
	stampPrefix = "\x05\x1c" + "reel.frame.stamp"
	stampSize   = 4 + 8 // the number and Unix nanoseconds, big-endian
)

// AppendH264 appends the stamp as an H.264 SEI NAL unit.
func (s Stamp) AppendH264(buf []byte) []byte { return s.appendSEI(buf, h264SEIHeader) }

// AppendH265 appends the stamp as an H.265 prefix SEI NAL unit.
func (s Stamp) AppendH265(buf []byte) []byte { return s.appendSEI(buf, h265SEIHeader) }

func (s Stamp) appendSEI(buf []byte, header string) []byte {
	var fields [stampSize]byte
	binary.BigEndian.PutUint32(fields[:], s.Number)
	binary.BigEndian.PutUint64(fields[4:], uint64(s.Captured.UnixNano()))
	w := nalWriter{buf: append(append(buf, header...), stampPrefix...)}
	w.bytes(fields[:])
	return w.finish()
}

// ReadStamp finds the stamp among the H.264 or H.265 NAL units of a picture.
func ReadStamp(nalUnits [][]byte) (Stamp, bool) {
	for _, unit := range nalUnits {
		escaped, ok := bytes.CutPrefix(unit, []byte(h264SEIHeader+stampPrefix))
		if !ok {
			escaped, ok = bytes.CutPrefix(unit, []byte(h265SEIHeader+stampPrefix))
		}
		if !ok {
			continue
		}
		if fields := bytes.ReplaceAll(escaped, []byte{0, 0, 3}, []byte{0, 0}); len(fields) >= stampSize {
			captured := time.Unix(0, int64(binary.BigEndian.Uint64(fields[4:])))
			return Stamp{Number: binary.BigEndian.Uint32(fields), Captured: captured}, true
		}
	}
	return Stamp{}, false
}

// ReadSampleStamp finds the stamp in an MP4 sample, whose NAL units each follow a 4-byte length.
func ReadSampleStamp(sample []byte) (Stamp, bool) {
	var units [][]byte
	for len(sample) >= 4 {
		size := uint64(binary.BigEndian.Uint32(sample))
		if sample = sample[4:]; size > uint64(len(sample)) {
			break
		}
		units, sample = append(units, sample[:size]), sample[size:]
	}
	return ReadStamp(units)
}
