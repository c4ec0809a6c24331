package index

import (
	"encoding/binary"
	"fmt"
	"strings"

	"reel/store"
)

// RecordSize is the size of a stored Record, which is big-endian:
//
//	0       4           12          20
//	| flags | timestamp | offset    |
const RecordSize = 20

// Flags describe a frame, and the record that points to it.
type Flags uint32

// The stored flags. Every other bit is zero.
const (
	// Indexed (IND) marks a frame that has a record. Records never carry it.
	Indexed Flags = 1 << iota
	// RandomAccess (RAN) marks a place where decoding can start.
	RandomAccess
	// Discontinuity (DIS) marks what may not follow on from what precedes it.
	Discontinuity
)

// Has reports whether all of want is set.
func (f Flags) Has(want Flags) bool { return f&want == want }

func (f Flags) String() string {
	var names []string
	for bit, name := range []string{"IND", "RAN", "DIS"} {
		if f.Has(1 << bit) {
			names = append(names, name)
		}
	}
	if names == nil {
		return "-"
	}
	return strings.Join(names, "+")
}

// Record says that the data from Offset on starts at Time.
type Record struct {
	Flags  Flags
	Time   Time
	Offset int64
}

// Entry is a record and its place in the index, which truncation never shifts.
type Entry struct {
	Record
	Number int64
}

// Append encodes r.
func (r Record) Append(to []byte) []byte {
	to = binary.BigEndian.AppendUint32(to, uint32(r.Flags))
	to = binary.BigEndian.AppendUint64(to, uint64(r.Time))
	return binary.BigEndian.AppendUint64(to, uint64(r.Offset))
}

// ParseRecord decodes the first RecordSize bytes of stored.
func ParseRecord(stored []byte) (Record, error) {
	if len(stored) < RecordSize {
		return Record{}, fmt.Errorf("%w: an index record of %d bytes", store.ErrCorrupt, len(stored))
	}
	r := Record{
		Flags:  Flags(binary.BigEndian.Uint32(stored)),
		Time:   Time(binary.BigEndian.Uint64(stored[4:])),
		Offset: int64(binary.BigEndian.Uint64(stored[12:])),
	}
	if r.Flags&^(RandomAccess|Discontinuity) != 0 || r.Time == 0 || r.Offset < 0 {
		return Record{}, fmt.Errorf("%w: %x is not an index record", store.ErrCorrupt, stored[:RecordSize])
	}
	return r, nil
}

// Records is a stored index.
type Records = List[Entry]

// NewRecords views the records that info says are stored.
func NewRecords(reader store.Reader, info store.Info) Records {
	return NewList(reader, info, RecordSize, func(stored []byte, number int64) (Entry, error) {
		record, err := ParseRecord(stored)
		return Entry{record, number}, err
	})
}
