package fmp4

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/Eyevinn/mp4ff/mp4"
)

// SplitUnits appends the NAL units of an H.264 or H.265 sample, each of which follows a 4-byte length.
func SplitUnits(to [][]byte, sample []byte) ([][]byte, error) {
	for len(sample) > 0 {
		if len(sample) < 4 || uint64(binary.BigEndian.Uint32(sample)) > uint64(len(sample)-4) {
			return to, fmt.Errorf("%w: a picture's NAL units do not fit its bytes", ErrMalformed)
		}
		size := int(binary.BigEndian.Uint32(sample))
		if size > 0 {
			to = append(to, sample[4:4+size])
		}
		sample = sample[4+size:]
	}
	return to, nil
}

// JoinUnits is the inverse of SplitUnits.
func JoinUnits(to []byte, units ...[]byte) []byte {
	for _, unit := range units {
		to = append(binary.BigEndian.AppendUint32(to, uint32(len(unit))), unit...)
	}
	return to
}

// ParseVideo reads the parameter sets of a sample entry. It reports false unless that is H.264 or H.265.
func ParseVideo(box mp4.Box) (Video, bool) {
	entry, _ := box.(*mp4.VisualSampleEntryBox)
	switch {
	case entry == nil || entry.Sinf != nil: // encrypted
		return Video{}, false
	case entry.AvcC != nil:
		return Video{Codec: H264}.With(slices.Concat(entry.AvcC.SPSnalus, entry.AvcC.PPSnalus)), true
	case entry.HvcC != nil:
		var units [][]byte
		for _, array := range entry.HvcC.NaluArrays {
			units = append(units, array.Nalus...)
		}
		return Video{Codec: H265}.With(units), true
	}
	return Video{}, false
}

// With replaces each kind of parameter set that occurs among the units, by copies.
func (v Video) With(units [][]byte) Video {
	var found Video
	for _, unit := range units {
		if sets := found.setsOf(v.Codec, unit); sets != nil {
			*sets = append(*sets, slices.Clone(unit))
		}
	}
	for _, kind := range [][2]*[][]byte{{&v.VPS, &found.VPS}, {&v.SPS, &found.SPS}, {&v.PPS, &found.PPS}} {
		if *kind[1] != nil {
			*kind[0] = *kind[1]
		}
	}
	return v
}

func (v *Video) setsOf(codec Codec, unit []byte) *[][]byte {
	if len(unit) == 0 {
		return nil
	}
	switch avc, hevc := unit[0]&0x1f, unit[0]>>1&0x3f; {
	case codec == H265 && hevc == 32:
		return &v.VPS
	case codec == H265 && hevc == 33, codec == H264 && avc == 7:
		return &v.SPS
	case codec == H265 && hevc == 34, codec == H264 && avc == 8:
		return &v.PPS
	}
	return nil
}

// Units lists the parameter sets in the order that a decoder needs them.
func (v Video) Units() [][]byte { return slices.Concat(v.VPS, v.SPS, v.PPS) }

// Lead returns a key frame's units with the parameter sets in front, once, and no delimiter before them.
func (v Video) Lead(units [][]byte) [][]byte {
	led := v.Units()
	for _, unit := range units {
		delimiter := v.Codec == H264 && unit[0]&0x1f == 9 || v.Codec == H265 && unit[0]>>1&0x3f == 35
		if !delimiter && v.setsOf(v.Codec, unit) == nil {
			led = append(led, unit)
		}
	}
	return led
}
