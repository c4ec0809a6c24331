package wire

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"reel/store"
	"reel/store/pravega/internal/buffer"
)

// Code is the type of a reply.
type Code int32

const (
	codeHello            Code = -127
	codeAppendSetup      Code = 2
	codeDataAppended     Code = 7
	codeCheckFailed      Code = 8
	codeSegmentRead      Code = 10
	codeSegmentInfo      Code = 12
	codeSegmentCreated   Code = 21
	codeSegmentSealed    Code = 29
	codeSegmentTruncated Code = 39
	codeWrongHost        Code = 50
	codeIsSealed         Code = 51
	codeAlreadyExists    Code = 52
	codeNoSuchSegment    Code = 53
	codeBadEventNumber   Code = 55
	codeIsTruncated      Code = 56
	codeUnsupported      Code = 57
	codeTokenRefused     Code = 60
	codeErrorMessage     Code = 61
	codeEntriesUpdated   Code = 75
	codeKeysRemoved      Code = 77
	codeTableRead        Code = 79
	codeNoSuchKey        Code = 81
	codeBadKeyVersion    Code = 82
	codeEntriesRead      Code = 86
	codeKeepAlive        Code = 100
)

// The refusals that package store has no error for.
var (
	ErrWrongHost = errors.New("the segment is not served here at present")
	ErrToken     = errors.New("the delegation token was refused")
	ErrExists    = errors.New("already exists")
	// ErrTruncated comes with the Head of the segment.
	ErrTruncated = errors.New("outside the segment")

	errEventNumber = errors.New("an append sent on an earlier connection arrived late")
)

var refusals = map[Code]error{
	codeCheckFailed:    store.ErrFenced,
	codeWrongHost:      ErrWrongHost,
	codeIsSealed:       store.ErrSealed,
	codeAlreadyExists:  ErrExists,
	codeNoSuchSegment:  store.ErrNotFound,
	codeBadEventNumber: errEventNumber,
	codeIsTruncated:    ErrTruncated,
	codeUnsupported:    errors.ErrUnsupported,
	codeTokenRefused:   ErrToken,
	codeNoSuchKey:      store.ErrConflict,
	codeBadKeyVersion:  store.ErrConflict,
}

// Reply has the fields of every kind of reply; each kind sets its own.
type Reply struct {
	code    Code
	id      int64
	message string

	LastEventNumber int64
	Head, Tail      int64
	// Sealed, after a read, means that Data reaches the end of a sealed segment.
	Sealed bool
	// Data is valid until Release.
	Data   []byte
	memory *buffer.Buffer

	Versions     []store.Version
	Entries      []store.Entry
	Continuation []byte
}

// Release recycles the memory of a read.
func (r *Reply) Release() {
	r.memory.Release()
	r.memory, r.Data = nil, nil
}

// err says why r is not the reply that means success.
func (r *Reply) err(success Code) error {
	switch refusal := refusals[r.code]; {
	case r.code == success:
		return nil
	case refusal != nil:
		return refusal
	case r.code == codeErrorMessage:
		return fmt.Errorf("the segment store refused the request: %s", r.message)
	default:
		return fmt.Errorf("the segment store sent a reply of type %d in place of type %d", r.code, success)
	}
}

func readReply(from io.Reader, header *[headerSize]byte) (Reply, error) {
	if _, err := io.ReadFull(from, header[:]); err != nil {
		return Reply{}, err
	}
	code, size := Code(binary.BigEndian.Uint32(header[:])), binary.BigEndian.Uint32(header[4:])
	if size > MaxFrame {
		return Reply{}, errMalformed
	}
	memory := buffer.Get(int(size))
	payload := memory.B[:size]
	if _, err := io.ReadFull(from, payload); err != nil {
		return Reply{}, err
	}
	reply, err := parseReply(code, payload)
	if reply.memory = memory; code != codeSegmentRead {
		reply.Release()
	}
	return reply, err
}

// parseReply ignores trailing bytes, where newer servers add fields.
func parseReply(code Code, payload []byte) (Reply, error) {
	const writerSize = 16
	r, d := Reply{code: code}, &decoder{rest: payload}
	switch code {
	case codeHello, codeKeepAlive:
	case codeDataAppended:
		d.take(writerSize + 16) // and two event numbers
		r.id = d.i64()
	case codeCheckFailed:
		d.take(writerSize + 8) // and the event number
		r.id = d.i64()
	case codeBadEventNumber:
		d.take(writerSize)
		r.id = d.i64()
	case codeSegmentRead:
		d.str()
		d.take(8 + 1) // the offset, and whether the read reached the tail
		r.Sealed, r.Data, r.id = d.flag(), d.blob(), d.i64()
	case codeEntriesUpdated:
		r.id = d.i64()
		for range d.count(8) {
			r.Versions = append(r.Versions, store.Version(d.i64()))
		}
	default:
		r.id = d.i64()
		r.parseAddressed(d)
	}
	if d.failed {
		return Reply{}, errMalformed
	}
	return r, nil
}

// parseAddressed reads the rest of a reply that starts with an id and a segment's name.
func (r *Reply) parseAddressed(d *decoder) {
	d.str()
	switch r.code {
	case codeAppendSetup:
		d.take(16)
		r.LastEventNumber = d.i64()
	case codeSegmentInfo:
		exists, sealed, deleted := d.flag(), d.flag(), d.flag()
		d.i64() // the time of the last change
		r.Sealed, r.Tail, r.Head = sealed, d.i64(), d.i64()
		if !exists || deleted {
			r.code = codeNoSuchSegment
		}
	case codeIsTruncated:
		r.Head = d.i64()
	case codeErrorMessage:
		r.message = string(d.str())
	case codeTableRead:
		r.Entries = d.entries()
	case codeEntriesRead:
		r.Entries, r.Continuation = d.entries(), bytes.Clone(d.blob())
	}
}

func (d *decoder) entries() []store.Entry {
	entries := make([]store.Entry, d.count(16))
	for i := range entries {
		entry := &entries[i]
		d.i32() // Keys and values each state their size twice.
		if entry.Key = bytes.Clone(d.blob()); len(entry.Key) > 0 {
			entry.Version = store.Version(d.i64())
		}
		d.i32()
		entry.Value = bytes.Clone(d.blob())
	}
	return entries
}
