package fmp4

import (
	"encoding/binary"
	"slices"
)

// The samples per channel that one FLAC frame may hold.
const (
	MinFLACBlock = 16
	MaxFLACBlock = 4096
)

// flacStreamInfo is the STREAMINFO block of RFC 9639, for 16-bit samples.
func flacStreamInfo(sampleRate uint32, channels int) []byte {
	info := make([]byte, 34)
	binary.BigEndian.PutUint16(info, MinFLACBlock)
	binary.BigEndian.PutUint16(info[2:], MaxFLACBlock)
	binary.BigEndian.PutUint64(info[10:], uint64(sampleRate)<<44|uint64(channels-1)<<41|15<<36)
	return info
}

// AppendFLACFrame wraps interleaved, big-endian 16-bit PCM in an uncompressed
// FLAC frame, which is how browsers can be made to play PCM from MP4. The
// container holds the time, so the frame's own sample number stays zero.
func AppendFLACFrame(to, pcm []byte, channels int) []byte {
	const (
		variableBlocks   = 0xf9
		blockSizeFollows = 0x70
		sixteenBits      = 0x08
		constant         = 0x00
		verbatim         = 0x02
	)
	start, stride := len(to), 2*channels
	count := len(pcm) / stride
	to = append(to, 0xff, variableBlocks, blockSizeFollows, byte(channels-1)<<4|sixteenBits, 0)
	to = binary.BigEndian.AppendUint16(to, uint16(count-1))
	to = append(to, byte(crc(to[start:], &crc8Table)>>8))
	silent := !slices.ContainsFunc(pcm, func(b byte) bool { return b != 0 })
	for channel := range channels {
		if silent {
			to = append(to, constant, 0, 0)
			continue
		}
		to = append(to, verbatim)
		for i := range count {
			to = append(to, pcm[i*stride+2*channel:][:2]...)
		}
	}
	return binary.BigEndian.AppendUint16(to, crc(to[start:], &crc16Table))
}

// AppendFLACSamples is the inverse of AppendFLACFrame. It reports false for any frame that that did not write.
func AppendFLACSamples(to, frame []byte, channels int) ([]byte, bool) {
	const headerSize, constantSize = 8, 3
	if len(frame) < headerSize || frame[2] != 0x70 || frame[4] != 0 {
		return to, false
	}
	count, body := int(binary.BigEndian.Uint16(frame[5:]))+1, frame[headerSize:]
	if len(body) == constantSize*channels+2 && !slices.ContainsFunc(body[:constantSize*channels], func(b byte) bool { return b != 0 }) {
		return append(to, make([]byte, 2*count*channels)...), true
	}
	subframe := 1 + 2*count
	if len(body) != subframe*channels+2 || body[0] != 0x02 {
		return to, false
	}
	for i := range count {
		for channel := range channels {
			to = append(to, body[channel*subframe+1+2*i:][:2]...)
		}
	}
	return to, true
}

// The 8-bit CRC runs in the high byte, so that one routine serves both.
var crc8Table, crc16Table = crcTable(0x0700), crcTable(0x8005)

func crcTable(polynomial uint16) (table [256]uint16) {
	for i := range table {
		table[i] = uint16(i) << 8
		for range 8 {
			table[i] = table[i]<<1 ^ table[i]>>15*polynomial
		}
	}
	return table
}

func crc(data []byte, table *[256]uint16) (sum uint16) {
	for _, b := range data {
		sum = sum<<8 ^ table[byte(sum>>8)^b]
	}
	return sum
}
