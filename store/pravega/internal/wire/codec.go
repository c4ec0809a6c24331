// Package wire speaks the binary protocol of Pravega's segment stores.
//
// A frame is an i32 type, an i32 length and that many bytes of fields. Integers
// are big-endian, a string has a u16 length, and a blob has an i32 length.
package wire

import (
	"encoding/binary"
	"errors"
)

const (
	headerSize = 8
	// MaxFrame is the size of the largest frame, its header included.
	MaxFrame = 1<<24 - 1
)

var errMalformed = errors.New("malformed reply (is this a Pravega segment store?)")

// encoder builds a frame: fields[:split], then bulk, then the other fields.
// Keeping bulk apart saves copying an append's data.
type encoder struct {
	fields []byte
	bulk   []byte
	split  int
}

func (e *encoder) begin(code int32) *encoder {
	*e = encoder{fields: e.fields[:0]}
	return e.i32(code).i32(0)
}

// end fills in the frame's length, and returns its size.
func (e *encoder) end() int {
	size := len(e.fields) + len(e.bulk)
	binary.BigEndian.PutUint32(e.fields[4:], uint32(size-headerSize))
	return size
}

func (e *encoder) raw(v []byte) *encoder {
	e.fields = append(e.fields, v...)
	return e
}

func (e *encoder) i32(v int32) *encoder {
	e.fields = binary.BigEndian.AppendUint32(e.fields, uint32(v))
	return e
}

func (e *encoder) i64(v int64) *encoder {
	e.fields = binary.BigEndian.AppendUint64(e.fields, uint64(v))
	return e
}

func (e *encoder) length(n int) *encoder { return e.i32(int32(n)) }

// str is for names and tokens, which are ASCII and so the same in Java's modified UTF-8.
func (e *encoder) str(v string) *encoder {
	e.fields = append(binary.BigEndian.AppendUint16(e.fields, uint16(len(v))), v...)
	return e
}

func (e *encoder) blob(v []byte) *encoder { return e.length(len(v)).raw(v) }

func (e *encoder) bulkBlob(v []byte) *encoder {
	e.length(len(v))
	e.bulk, e.split = v, len(e.fields)
	return e
}

// decoder reads fields. Once one is missing it yields zeros, so callers check failed just once.
type decoder struct {
	rest   []byte
	failed bool
}

func (d *decoder) take(n int) []byte {
	if d.failed || n < 0 || n > len(d.rest) {
		d.failed = true
		return nil
	}
	taken := d.rest[:n:n]
	d.rest = d.rest[n:]
	return taken
}

func (d *decoder) unsigned(size int) (v uint64) {
	for _, b := range d.take(size) {
		v = v<<8 | uint64(b)
	}
	return v
}

func (d *decoder) flag() bool   { return d.unsigned(1) != 0 }
func (d *decoder) i32() int32   { return int32(d.unsigned(4)) }
func (d *decoder) i64() int64   { return int64(d.unsigned(8)) }
func (d *decoder) str() []byte  { return d.take(int(d.unsigned(2))) }
func (d *decoder) blob() []byte { return d.take(int(d.i32())) }

// count reads the length of a list whose items take at least itemSize bytes each.
func (d *decoder) count(itemSize int) int {
	n := int(d.i32())
	if n < 0 || n > len(d.rest)/itemSize {
		d.failed = true
		return 0
	}
	return n
}
