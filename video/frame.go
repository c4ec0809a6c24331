// Package video reads and writes recordings: a byte stream of frames, its index,
// and a short list of runs derived from the two. Everything in Reel that touches
// video goes through its one Writer and one Reader. docs/format.md has the format.
package video

import (
	"encoding/binary"
	"fmt"

	"reel/index"
	"reel/store"
)

// A stored frame is big-endian, and is also a valid event:
//
//	0      4        8       12          20
//	| zero | length | flags | timestamp | payload, of length - 12 bytes
const (
	HeaderSize     = 20
	MaxPayloadSize = store.MaxAppend - HeaderSize
)

const frameFlags = index.Indexed | index.RandomAccess | index.Discontinuity

// Frame is a stored frame.
type Frame struct {
	Flags index.Flags
	// Time is the presentation time, or zero if unknown.
	Time index.Time
	// Offset and End are the frame's bytes in the data stream, header included.
	Offset, End int64
	Payload     []byte
}

// Key reports whether decoding can start at the frame.
func (f Frame) Key() bool { return f.Flags.Has(index.RandomAccess) }

func (f Frame) record() index.Record {
	return index.Record{Flags: f.Flags &^ index.Indexed, Time: f.Time, Offset: f.Offset}
}

func appendHeader(to []byte, flags index.Flags, time index.Time, payloadSize int) []byte {
	to = binary.BigEndian.AppendUint64(to, uint64(HeaderSize-store.EventHeaderSize+payloadSize))
	to = binary.BigEndian.AppendUint32(to, uint32(flags))
	return binary.BigEndian.AppendUint64(to, uint64(time))
}

// parseHeader returns the frame at offset, without its payload.
func parseHeader(header [HeaderSize]byte, offset int64) (Frame, error) {
	length, err := store.ParseEventHeader([store.EventHeaderSize]byte(header[:]))
	frame := Frame{
		Flags:  index.Flags(binary.BigEndian.Uint32(header[8:])),
		Time:   index.Time(binary.BigEndian.Uint64(header[12:])),
		Offset: offset,
		End:    offset + store.EventHeaderSize + int64(length),
	}
	if size := frame.End - offset; err != nil || size < HeaderSize || size > store.MaxAppend || frame.Flags&^frameFlags != 0 {
		return Frame{}, fmt.Errorf("%w at offset %d: %x is not a frame header", store.ErrCorrupt, offset, string(header[:]))
	}
	return frame, nil
}
