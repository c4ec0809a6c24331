package controller

import (
	"errors"
	"math"

	"google.golang.org/protobuf/encoding/protowire"
)

var errMalformed = errors.New("malformed reply")

// message is an encoded protocol buffer. The controller's are few and small, so
// they are built and read by field number. Absent or mistyped fields read as zero.
type message []byte

func (m message) withBytes(number protowire.Number, value []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, number, protowire.BytesType), value)
}

func (m message) withText(number protowire.Number, value string) message {
	return m.withBytes(number, []byte(value))
}

func (m message) withInt(number protowire.Number, value int64) message {
	return protowire.AppendVarint(protowire.AppendTag(m, number, protowire.VarintType), uint64(value))
}

type field struct {
	number protowire.Number
	kind   protowire.Type
	whole  []byte
	value  []byte
}

// fields yields the fields up to the first malformed one.
func (m message) fields(yield func(field) bool) {
	for len(m) > 0 {
		number, kind, size := protowire.ConsumeField(m)
		if size < 0 {
			return
		}
		_, _, tagSize := protowire.ConsumeTag(m)
		if !yield(field{number, kind, m[:size], m[tagSize:size]}) {
			return
		}
		m = m[size:]
	}
}

// without returns a copy of m less the fields of one number.
func (m message) without(number protowire.Number) (rest message) {
	for f := range m.fields {
		if f.number != number {
			rest = append(rest, f.whole...)
		}
	}
	return rest
}

// list returns the values of a repeated message or string.
func (m message) list(number protowire.Number) (values []message) {
	for f := range m.fields {
		if f.number == number && f.kind == protowire.BytesType {
			value, _ := protowire.ConsumeBytes(f.value)
			values = append(values, value)
		}
	}
	return values
}

func (m message) last(number protowire.Number, kind protowire.Type) (value []byte) {
	for f := range m.fields {
		if f.number == number && f.kind == kind {
			value = f.value
		}
	}
	return value
}

func (m message) child(number protowire.Number) message {
	value, _ := protowire.ConsumeBytes(m.last(number, protowire.BytesType))
	return value
}

func (m message) text(number protowire.Number) string { return string(m.child(number)) }

func (m message) integer(number protowire.Number) int64 {
	value, _ := protowire.ConsumeVarint(m.last(number, protowire.VarintType))
	return int64(value)
}

func (m message) double(number protowire.Number) float64 {
	value, _ := protowire.ConsumeFixed64(m.last(number, protowire.Fixed64Type))
	return math.Float64frombits(value)
}

// codec hands messages to gRPC as they are.
type codec struct{}

func (codec) Name() string { return "proto" }

func (codec) Marshal(v any) ([]byte, error) { return v.(message), nil }

func (codec) Unmarshal(data []byte, v any) error {
	// No field has the number 0, so this copies all that is well formed.
	whole := message(data).without(0)
	if len(whole) != len(data) {
		return errMalformed
	}
	*v.(*message) = whole
	return nil
}
