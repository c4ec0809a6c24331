package wire

import (
	"time"

	"github.com/google/uuid"

	"reel/store"
)

// The range of protocol versions offered, which servers from 0.11 on accept.
const highVersion, lowVersion = 15, 5

// How long a store that still answers keep-alives may leave a request unanswered.
const (
	answerLimit = 30 * time.Second
	appendLimit = 2 * time.Minute
	// The store itself gives up a read at the tail after about two idle minutes.
	tailLimit = 10 * time.Minute
)

// MaxRead is the most that one read returns.
const MaxRead = 2 << 20

// Target is a segment's name with the delegation token for it.
type Target struct{ Segment, Token string }

// Request is a command and the reply that means success.
type Request struct {
	code    int32
	success Code
	limit   time.Duration
	fields  func(e *encoder, id int64)
}

var (
	hello     = Request{code: int32(codeHello), fields: func(e *encoder, _ int64) { e.i32(highVersion).i32(lowVersion) }}
	keepAlive = Request{code: int32(codeKeepAlive), fields: func(*encoder, int64) {}}
)

// addressed makes the usual kind of request, whose fields follow its id and target.
func addressed(code int32, success Code, t Target, fields func(*encoder)) Request {
	return Request{code, success, answerLimit, func(e *encoder, id int64) {
		fields(e.i64(id).str(t.Segment).str(t.Token))
	}}
}

// SetupAppend lets writer append on this connection, and asks for its last event number.
func SetupAppend(t Target, writer uuid.UUID) Request {
	return Request{1, codeAppendSetup, answerLimit, func(e *encoder, id int64) {
		e.i64(id).raw(writer[:]).str(t.Segment).str(t.Token)
	}}
}

// AppendAt stores data only if the segment's length is offset.
func AppendAt(writer uuid.UUID, eventNumber, offset int64, data []byte) Request {
	return Request{89, codeDataAppended, appendLimit, func(e *encoder, id int64) {
		e.raw(writer[:]).i64(eventNumber).i64(offset).bulkBlob(data).i64(id)
	}}
}

// AppendEvents stores count whole events, wherever the segment ends.
func AppendEvents(writer uuid.UUID, lastEventNumber int64, count int, data []byte) Request {
	return Request{4, codeDataAppended, appendLimit, func(e *encoder, id int64) {
		e.raw(writer[:]).length(len(data)).bulkBlob(data).length(count).i64(lastEventNumber).i64(id)
	}}
}

// Read asks for about size bytes. With atTail, a long wait for them is no fault.
func Read(t Target, offset int64, size int, atTail bool) Request {
	limit := answerLimit
	if atTail {
		limit = tailLimit
	}
	return Request{9, codeSegmentRead, limit, func(e *encoder, id int64) {
		e.str(t.Segment).i64(offset).length(min(size, MaxRead)).str(t.Token).i64(id)
	}}
}

func GetInfo(t Target) Request { return addressed(11, codeSegmentInfo, t, func(*encoder) {}) }

func Seal(t Target) Request { return addressed(28, codeSegmentSealed, t, func(*encoder) {}) }

func Truncate(t Target, head int64) Request {
	return Request{38, codeSegmentTruncated, answerLimit, func(e *encoder, id int64) {
		e.i64(id).str(t.Segment).i64(head).str(t.Token)
	}}
}

// CreateTable makes an unsorted table with keys of any length and the default chunk size.
func CreateTable(t Target) Request {
	return addressed(70, codeSegmentCreated, t, func(e *encoder) { e.raw([]byte{0}).i32(0).i64(0) })
}

// anyTableOffset puts no condition on the length of a table's segment.
const anyTableOffset = -1

func PutEntries(t Target, entries []store.Entry) Request {
	return addressed(74, codeEntriesUpdated, t, func(e *encoder) {
		e.length(len(entries))
		for _, entry := range entries {
			e.key(entry.Key, entry.Version).length(len(entry.Value) + 4).blob(entry.Value)
		}
		e.i64(anyTableOffset)
	})
}

func RemoveKey(t Target, key []byte, version store.Version) Request {
	return addressed(76, codeKeysRemoved, t, func(e *encoder) { e.length(1).key(key, version).i64(anyTableOffset) })
}

// GetEntries is answered in the order of keys, with an empty value for an absent one.
func GetEntries(t Target, keys [][]byte) Request {
	return addressed(78, codeTableRead, t, func(e *encoder) {
		e.length(len(keys))
		for _, key := range keys {
			e.key(key, store.AnyVersion)
		}
	})
}

// ListEntries asks for the page of about count entries that follows continuation.
func ListEntries(t Target, count int, continuation []byte) Request {
	return addressed(85, codeEntriesRead, t, func(e *encoder) {
		e.length(count).blob(continuation).blob(nil).blob(nil).blob(nil)
	})
}

func (e *encoder) key(key []byte, version store.Version) *encoder {
	return e.length(len(key) + 12).blob(key).i64(int64(version))
}
